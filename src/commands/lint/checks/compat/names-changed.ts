import { canonicalJson } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';

function changed(keys: string[], before: unknown, after: unknown): Report[] {
  const message = `the ${keys.at(-1)} changed from ${before} to ${after}`;
  const notes = ['the server refuses this change to a CRD that is installed'];
  return before === after ? [] : [{ message, keys: ['spec', ...keys], notes, help: ['make it a new CRD'] }];
}

function lost(key: string, before: string[] = [], after: string[] = []): Report[] {
  const names = before.filter((name) => !after.includes(name)).map(canonicalJson);
  const message = `${key} no longer has ${names.join(', ')}`;
  const notes = ['a kubectl command that uses the name stops working'];
  return names.length > 0 ? [{ message, keys: ['spec', 'names', key], span: 'key', notes }] : [];
}

export const namesChanged: LintCheck = {
  code: 'compat/names-changed',
  severity: 'error',
  summary: 'The kind or the scope changed, or a short name or category is gone',
  base: 'spec: {names: {shortNames: [wd]}}',
  bad: 'spec: {names: {shortNames: [wdg]}}',
  good: 'spec: {names: {shortNames: [wd, wdg]}}',
  crdChanged({ base, next }) {
    const [before, after] = [base.definition.spec, next.definition.spec];
    return [
      ...changed(['scope'], before.scope, after.scope),
      ...changed(['names', 'kind'], base.kind, next.kind),
      ...lost('shortNames', before.names.shortNames, after.names.shortNames),
      ...lost('categories', before.names.categories, after.names.categories),
    ];
  },
};
