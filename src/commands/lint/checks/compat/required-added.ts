import { propertySchema } from '../../../../engine/schema/index.js';
import { isObject } from '../../../../model/index.js';
import type { LintCheck } from '../../check.js';

export const requiredAdded: LintCheck = {
  code: 'compat/required-added',
  severity: 'error',
  summary: 'A field is newly required',
  details: 'A field with a default, or inside a new optional object, is not reported.',
  base: '{type: object, properties: {size: {type: integer}}}',
  bad: '{type: object, required: [count], properties: {size: {type: integer}, count: {type: integer}}}',
  good: '{type: object, required: [count], properties: {size: {type: integer}, count: {type: integer, default: 1}}}',
  schemaChanged: (pair) =>
    pair.next.required?.flatMap((name, index) => {
      // The server fills in a default before it looks for required fields.
      if (pair.base.required?.includes(name) || (propertySchema(pair.next, name)?.default ?? null) !== null) return [];
      if (pair.path.length === 0 && pair.isImplied(name)) return [];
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
