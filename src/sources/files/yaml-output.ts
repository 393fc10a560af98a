import { printable } from '../../model/index.js';
import {
  DEFAULT_SCALAR_STYLE_RULES,
  defineScalarTag,
  dump,
  FAILSAFE_SCHEMA,
  NOT_RESOLVED,
  SCALAR_STYLE,
  type ScalarStyleRule,
} from './js-yaml.js';
import { plainScalar } from './scalars.js';

/** Strings to kubectl, but merge keys, times or base-60 numbers to other readers. */
const LOOKS_TYPED = /^(?:<<|=|\d{4}-\d\d?-\d\d?(?:[Tt ].*)?|[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.\d*)?)$/;

/** Printing escapes some text, and only between double quotes does YAML read an escape back. */
const quoteUnprintable: ScalarStyleRule = (layout) => {
  const lines = layout.node.value.split('\n');
  if (lines.some((line) => printable(line) !== line || /^\s*::/.test(line))) layout.style = SCALAR_STYLE.DOUBLE_QUOTED;
};

/** One YAML document that kubectl reads back as the same value. Long lines stay whole. */
export function stringifyYaml(value: unknown): string {
  // One tag stands for every scalar but strings: the writer quotes a string that this tag would claim.
  const typed = defineScalarTag<unknown>('tag:yaml.org,2002:float', {
    implicit: true,
    resolve: (text) => (typeof plainScalar(text) !== 'string' || LOOKS_TYPED.test(text) ? text : NOT_RESOLVED),
    identify: (item: unknown) => item === null || ['number', 'bigint', 'boolean'].includes(typeof item),
    represent: String,
  });
  const scalarStyleRules = [quoteUnprintable, ...Object.values(DEFAULT_SCALAR_STYLE_RULES)];
  return dump(value, {
    scalarStyleRules,
    schema: FAILSAFE_SCHEMA.withTags(typed),
    lineWidth: -1,
    noRefs: true,
    skipInvalid: true,
  });
}
