import { EACH } from '../../../../model/index.js';
import type { LintCheck } from '../../check.js';

export const fieldRemoved: LintCheck = {
  code: 'compat/field-removed',
  severity: 'error',
  summary: 'A field is gone, so the server prunes it',
  details: 'An object that no longer keeps unknown keys counts too.',
  base: '{type: object, properties: {size: {type: integer}}}',
  bad: '{type: object, properties: {count: {type: integer}}}',
  good: '{type: object, properties: {size: {type: integer}, count: {type: integer}}}',
  schemaChanged: (pair) =>
    pair.lostMembers().map(({ step, to }) => {
      const isRefused = pair.next.additionalProperties === false;
      const what = step === EACH || to ? 'them' : 'it';
      const pruned = `the server prunes ${what} from every write, and from stored objects when they are read`;
      const more = {
        judges: 'properties',
        notes: [isRefused ? `the server refuses a write that has ${what}` : pruned],
      };
      const path = [...pair.path, step];
      if (to) return pair.report(['additionalProperties'], 'no longer keeps the fields inside it', more, path);
      if (step === EACH) return pair.report([], 'no longer keeps keys that the schema does not name', more);
      return pair.report(['properties', step], 'is gone', more, path);
    }),
};
