import type { LintCheck } from '../../check.js';
import { prunedNames } from '../../compat/dropped.js';
import { isOpen } from '../../compat/pair.js';

export const fieldRemoved: LintCheck = {
  code: 'compat/field-removed',
  severity: 'error',
  summary: 'A field is gone, so the server prunes it',
  details: 'An object that no longer keeps unknown keys counts too.',
  base: '{type: object, properties: {size: {type: integer}}}',
  bad: '{type: object, properties: {count: {type: integer}}}',
  good: '{type: object, properties: {size: {type: integer}, count: {type: integer}}}',
  schemaChanged(pair) {
    const notes = ['the server prunes it from every write, and from stored objects when they are read'];
    const reports = prunedNames(pair).map((name) =>
      pair.report(['properties', name], 'is gone', { notes }, [...pair.path, name]),
    );
    if (!isOpen(pair.base) || isOpen(pair.next)) return reports;
    const closed = 'no longer keeps keys that the schema does not name';
    return [...reports, pair.report([], closed, { notes: ['the server prunes them'] })];
  },
};
