// Changes to the rules of a schema node, and to what they read.

import { fieldsRead } from '../../../../engine/analysis/index.js';
import { canonical } from '../../../../engine/cel/index.js';
import { type CrdVersion, oldSelfOffset } from '../../../../engine/crd/index.js';
import { startsWith } from '../../../../engine/rule/index.js';
import type { CrdRule } from '../../../../engine/schema/index.js';
import { type KeyPath, oneLine } from '../../../../model/index.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import { meaningOf, newRules, RULES } from '../../compat/harmless.js';
import { nodeAt } from '../../compat/members.js';
import type { SchemaPair } from '../../compat/pair.js';
import type { Onlookers } from '../../compat/shifts.js';
import { named, spanOf } from '../../wording.js';

/** The rules that the base lacked: those that replace one of its own, or those that replace none. */
function reportRules(pair: SchemaPair, which: 'changed' | 'new'): Report[] {
  const [gone, fresh] = [newRules(pair.next, pair.base), newRules(pair.base, pair.next)];
  return fresh.flatMap((entry) => {
    const sameMessage = gone.find(({ message }) => message !== undefined && message === entry.message);
    const old = sameMessage ?? (gone.length === fresh.length ? gone[fresh.indexOf(entry)] : undefined);
    if (which !== (old ? 'changed' : 'new')) return [];
    const keys = [RULES, pair.next[RULES]?.indexOf(entry) ?? 0];
    return pair.report([...keys, 'rule'], `has a ${which} rule: ${oneLine(entry.rule)}`, {
      probe: { ...pair.target(old ? [entry.rule, old.rule] : [entry.rule], true), rule: [...pair.keys, ...keys] },
      span: spanOf(entry.rule),
      change: [old && meaningOf(old), meaningOf(entry)],
      notes: old ? [`it was: ${oneLine(old.rule)}`] : [],
    });
  });
}

/** The rules that are as they were, but read a value that is not. */
function reportShifted({ pair, rules }: Onlookers): Report[] {
  return rules.map(({ rule: { entry, keys }, shift }) => {
    const what = `has a rule that reads ${named(shift.path)}, which ${shift.what}: ${oneLine(entry.rule)}`;
    const doubt = shift.kind === 'stored' ? 'the old object is read through another version' : undefined;
    return pair.report([...keys.slice(-2), 'rule'], what, {
      probe: { ...pair.target([entry.rule], true), rule: keys, doubt },
      span: spanOf(entry.rule),
      change: meaningOf(entry),
    });
  });
}

function transitionRules({ root }: CrdVersion): CrdRule[] {
  return root
    .nodesWithRules()
    .flatMap(({ rules }) => rules.filter(({ entry }) => oldSelfOffset(entry.rule) !== undefined));
}

function without(rules: readonly CrdRule[], others: readonly CrdRule[]): CrdRule[] {
  const keyOf = ({ field, entry }: CrdRule): string => `${field} ${canonical(entry.rule)}`;
  const keys = new Set(others.map(keyOf));
  return rules.filter((rule) => !keys.has(keyOf(rule)));
}

/** The fields that a rule reads, from the root, without those that are only the way to another. */
function fieldsOf({ keyPath, entry }: CrdRule): KeyPath[] {
  const paths = [[], ...fieldsRead(entry.rule).map(({ path }) => path)].map((path) => [...keyPath, ...path]);
  return paths.filter((path) => !paths.some((other) => other.length > path.length && startsWith(other, path)));
}

const overlap = (a: KeyPath, b: KeyPath): boolean => startsWith(a, b) || startsWith(b, a);

export const ruleChanges: LintCheck[] = [
  {
    code: 'compat/rule-added',
    severity: 'error',
    summary: 'A new rule refuses a write that the base accepts',
    base: '{type: object, properties: {size: {type: integer}}}',
    bad: withRule('type: object, properties: {size: {type: integer}}', 'self.?size.orValue(1) > 0'),
    good: `{type: object, properties: {size: {type: integer}, count: ${withRule('type: integer', 'self > 0')}}}`,
    schemaChanged: (pair) => reportRules(pair, 'new'),
  },
  {
    code: 'compat/rule-changed',
    severity: 'error',
    summary: 'A changed rule refuses a write that the base accepts',
    details: `Layout, order, messages, \`reason\` and \`fieldPath\` do not count; \`optionalOldSelf\` does. So does a change to what the
rule reads, such as a new default, a null, or a format that makes a string a duration.`,
    base: withRule('type: integer', 'self > 0'),
    bad: withRule('type: integer', 'self > 1'),
    good: withRule('type: integer', '(self>0)', 'message: must be positive'),
    schemaChanged: (pair) => reportRules(pair, 'changed'),
    valueShifted: reportShifted,
  },
  {
    code: 'compat/immutability-removed',
    severity: 'warning',
    summary: 'A transition rule is gone, so a field that could not change now can',
    details: 'Nothing is reported when a new or changed transition rule, at any level, reads the same field.',
    base: withRule('type: string', 'self == oldSelf', 'message: is immutable'),
    bad: '{type: string}',
    good: withRule('type: string', 'self == oldSelf', 'message: cannot change'),
    versionChanged(base, next) {
      const [before, after] = [transitionRules(base), transitionRules(next)];
      const stillGuarded = without(after, before).flatMap(fieldsOf);
      return without(before, after).flatMap((rule) => {
        const node = nodeAt(next.root, rule.keyPath);
        // A field that is gone is another check's to report.
        const fields = fieldsOf(rule).filter((path) => nodeAt(next.root, path) || !nodeAt(base.root, path));
        if (!node || fields.length === 0 || fields.some((path) => stillGuarded.some((other) => overlap(path, other))))
          return [];
        return {
          message: `${named(rule.field)} of ${next.version} lost a transition rule: ${oneLine(rule.entry.rule)}`,
          keys: [...next.keys, ...rule.keys.slice(3, -2)],
          span: 'key',
          path: rule.field,
          rule: rule.entry.rule,
          identity: canonical(rule.entry.rule),
          notes: ['no write is newly refused, but a controller that counts on the rule may now see such a change'],
          help: ['check that every controller in use handles the change, or keep the rule'],
        };
      });
    },
  },
];
