import { isObject } from '../../../../model/index.js';
import type { LintCheck } from '../../check.js';
import { newlyRequired } from '../../compat/harmless.js';

export const requiredAdded: LintCheck = {
  code: 'compat/required-added',
  severity: 'error',
  summary: 'A field is newly required',
  details: 'A field with a default, or inside a new optional object, is not reported.',
  base: '{type: object, properties: {size: {type: integer}}}',
  bad: '{type: object, required: [count], properties: {size: {type: integer}, count: {type: integer}}}',
  good: '{type: object, required: [count], properties: {size: {type: integer}, count: {type: integer, default: 1}}}',
  schemaChanged: (pair) =>
    newlyRequired(pair).map((name) => {
      const index = pair.next.required?.indexOf(name) ?? 0;
      const breaks = (value: unknown): boolean => isObject(value) && !Object.hasOwn(value, name);
      const probe = {
        ...pair.target([`self[${JSON.stringify(name)}]`], false),
        breaks,
        keywords: { required: [name] },
      };
      const more = { probe, span: undefined, help: ['leave it optional, or give it a default'] };
      return pair.report(['required', index], 'is now required', more, [...pair.path, name]);
    }),
};
