import { fitsBounds, patternTokens, ValueGenerator } from '../../../../engine/analysis/index.js';
import type { SchemaNode } from '../../../../engine/schema/index.js';
import { pathText } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { named, spanOf } from '../../wording.js';

const STARTS_ANCHORED = /^(?:\((?:\?[a-zA-Z-]*:)?)*(?:\^|\\A)/;
const ENDS_ANCHORED = /(?:(?<!\\)\$|\\z)\)*$/;

/** The sides of each `|` that is outside all groups. */
function branchesOf(pattern: string): string[] {
  const branches = [''];
  let depth = 0;
  for (const token of patternTokens(pattern)) {
    depth += Number(token.startsWith('(') && !token.endsWith(')')) - Number(token === ')');
    if (token === '|' && depth === 0) branches.push('');
    else branches[branches.length - 1] += token;
  }
  return branches;
}

function report(node: SchemaNode): Report[] {
  const { schema } = node;
  const { pattern = '' } = schema;
  const [, flags = '', body] = /^(\(\?[a-zA-Z]+\))?\^(.*\|.*)\$$/s.exec(pattern) ?? [];
  if (body === undefined || schema.enum) return [];
  const branches = branchesOf(body);
  const [first = '', last = ''] = [branches[0], branches.at(-1)];
  if (branches.length < 2 || ENDS_ANCHORED.test(first) || STARTS_ANCHORED.test(last)) return [];
  const meant = `${flags}^(${body})$`;
  const sample = (branch: string): string =>
    String(new ValueGenerator().make({ type: 'string', pattern: `${flags}^(?:${branch})$` }));
  const stray = [`${sample(first)} and more`, `more and ${sample(last)}`, `${sample(first)}!`, `!${sample(last)}`].find(
    (text) => fitsBounds(text, schema) && !fitsBounds(text, { pattern: meant }),
  );
  if (stray === undefined) return [];
  const { path, keys } = node;
  return [
    {
      message: `the pattern of ${named(path)} has one anchor on each side of its \`|\`, so it accepts ${JSON.stringify(stray)}`,
      keys: [...keys, 'pattern'],
      span: spanOf(pattern),
      path: pathText(path),
      identity: `${pathText(path)} ${pattern}`,
      notes: ['`|` binds more loosely than `^` and `$`, and a pattern may match anywhere in the value'],
      help: [`group the alternatives: ${meant}`],
    },
  ];
}

export const halfAnchoredPattern: LintCheck = {
  code: 'schema/half-anchored-pattern',
  severity: 'warning',
  summary: 'A pattern anchors only the start of its first alternative and the end of its last',
  bad: '{type: string, pattern: "^[0-9]+s|Never$"}',
  good: '{type: string, pattern: "^([0-9]+s|Never)$"}',
  crd: ({ schemas }) => schemas.flatMap(report),
};
