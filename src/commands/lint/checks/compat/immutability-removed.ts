import { fieldsRead } from '../../../../engine/analysis/index.js';
import { canonical } from '../../../../engine/cel/index.js';
import { type CrdVersion, oldSelfOffset } from '../../../../engine/crd/index.js';
import { startsWith } from '../../../../engine/rule/index.js';
import type { CrdRule } from '../../../../engine/schema/index.js';
import { type KeyPath, oneLine } from '../../../../model/index.js';
import { type LintCheck, withRule } from '../../check.js';
import { nodeAt } from '../../compat/members.js';
import { named } from '../../wording.js';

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

export const immutabilityRemoved: LintCheck = {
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
      const node = nodeAt(next, rule.keyPath);
      // A field that is gone is another check's to report.
      const fields = fieldsOf(rule).filter((path) => nodeAt(next, path) || !nodeAt(base, path));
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
};
