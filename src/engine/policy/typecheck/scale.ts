// A write to `/scale` changes an object's replicas, but admission is shown only a Scale, which no rule can judge.
import {
  below,
  coversKind,
  type Diagnostic,
  diagnosticAt,
  type GroupVersionKind,
  type KeyPath,
  listed,
  pathText,
  qualifiedKind,
} from '../../../model/index.js';
import { fieldsOf, startsWith } from '../../rule/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import { isForKind } from '../compile/match.js';
import type { KnownSchemas } from './kinds.js';

export const REPLICAS: readonly string[] = ['spec', 'replicas'];

const BUILT_IN = [
  ...['Deployment', 'ReplicaSet', 'StatefulSet'].map((kind) => ({ group: 'apps', kind })),
  { group: '', kind: 'ReplicationController' },
].map((kind) => ({ ...kind, version: 'v1', replicasPath: REPLICAS }));

/** The rules that would judge a change to this field, if it came through the kind's main resource. */
export function rulesReading(policy: CompiledPolicy, kind: GroupVersionKind, field: KeyPath): CompiledRule[] {
  const { matches, triggers, rules } = policy;
  if (!matches.some((match) => match.subresource === '' && coversKind(match, kind))) return [];
  if (triggers.length > 0 && !triggers.some((trigger) => startsWith(field, trigger))) return [];
  return rules.filter(
    (rule) =>
      isForKind(rule, kind.kind) &&
      fieldsOf(rule).some(({ path, whole }) => startsWith(field, path) && (whole || path.length === field.length)),
  );
}

export function checkScale(policy: CompiledPolicy, { models }: KnownSchemas): Diagnostic[] {
  return policy.matches.flatMap((match, index) => {
    if (match.subresource !== '') return [];
    // A write to /scale in any version changes the object.
    const scalable = [...BUILT_IN, ...models].filter((kind) => coversKind({ ...match, version: '*' }, kind));
    for (const { replicasPath: field, ...kind } of scalable) {
      const ids = field ? rulesReading(policy, { ...kind, version: match.version }, field).map(({ id }) => id) : [];
      if (!field || ids.length === 0) continue;
      const message = `a write to /scale changes ${pathText(field)} of ${qualifiedKind(kind)}, and the webhook cannot judge it by ${listed(ids)}`;
      return {
        ...diagnosticAt('scale-bypass', below(policy.definition.match.origin, index), message),
        notes: ['kubectl scale and autoscalers write there, and admission is shown a Scale in place of the object'],
        help: ['limit /scale with RBAC; watch, replay and the monitor do judge such a write, once it is stored'],
      };
    }
    return [];
  });
}
