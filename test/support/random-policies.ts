// Random CRDs, policies and changes that differ in how a write reaches a policy, and not in what CEL they hold.
import type { Dice } from '../crd/random/dice.js';
import { array, object } from '../crd/widget.js';
import { policyDocument } from '../policy/widgets.js';

export const NAMESPACES = ['red', 'blue'].map((name) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels: { team: name } },
}));

const integer = { type: 'integer' };
const text = { type: 'string' };

export const converts = (crd) => crd.spec.conversion !== undefined;
export const hasStatus = (version) => version.subresources !== undefined;
/** Under a conversion webhook, v1beta1 calls `status.count` by another name. */
const counterOf = (crd, version) => (converts(crd) && version === 'v1beta1' ? 'tally' : 'count');

export function convert(crd, value, version) {
  const { count, tally, ...rest } = value.status ?? {};
  const counted = count ?? tally;
  const status = { ...rest, ...(counted !== undefined && { [counterOf(crd, version)]: counted }) };
  return { ...value, apiVersion: `${crd.spec.group}/${version}`, ...(value.status && { status }) };
}

/** With a `clientConfig`, it has two versions and a conversion webhook. */
export function randomCrd(dice: Dice, group, kind, clientConfig?) {
  const plural = `${kind.toLowerCase()}s`;
  const names = clientConfig || dice.chance(0.6) ? ['v1', 'v1beta1'] : ['v1'];
  const stored = dice.pick(names);
  const webhook = { conversionReviewVersions: ['v1'], clientConfig };
  const spec = {
    group,
    scope: dice.chance(0.75) ? 'Namespaced' : 'Cluster',
    names: { kind, plural },
    ...(clientConfig && { conversion: { strategy: 'Webhook', webhook } }),
  };
  const versions = names.map((name) => {
    const status = object({
      level: integer,
      note: integer,
      [counterOf({ spec }, name)]: integer,
      parents: array(object({ ref: object({ name: text, port: integer }), seen: integer })),
      free: { 'x-kubernetes-preserve-unknown-fields': true },
    });
    return {
      name,
      served: true,
      storage: name === stored,
      ...(dice.chance(0.6) && { subresources: { status: {} } }),
      schema: { openAPIV3Schema: object({ spec: object({ limit: integer, note: integer }), status }) },
    };
  });
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { ...spec, versions },
  };
}

const rises = (path, trigger = path) => ({ trigger, rule: { path, rule: 'self >= oldSelf' } });
const STATUS_RULES = [
  rises('status.level'),
  rises('status.parents[ref].seen', 'status.parents'),
  { trigger: 'status.level', rule: { path: 'status.level', rule: 'self < 4' } },
  { trigger: 'status.level', rule: { path: 'status.level', rule: 'self != 2', ratchet: false } },
  { trigger: 'status.level', rule: { path: 'status.level', rule: 'self <= object.spec.limit + 1' } },
  { trigger: 'status', rule: { rule: 'has(self.status) || !has(oldSelf.status)' } },
  // `free` may be a list or a number, where looking up `depth` is an error.
  { trigger: 'status.free.depth', rule: { path: 'status.free', rule: 'self == oldSelf' } },
];

function randomSelectors(dice: Dice) {
  const color = dice.pick(['green', 'grey']);
  const notIn = { matchExpressions: [{ key: 'color', operator: 'NotIn', values: [color] }] };
  return dice.some(0.2, {
    objectSelector: dice.pick([{ matchLabels: { color } }, notIn]),
    namespaceSelector: {
      matchLabels: { [dice.pick(['team', 'kubernetes.io/metadata.name'])]: dice.pick(['red', 'blue']) },
    },
  });
}

function namedMatch(dice: Dice, { spec: { group, names, versions } }) {
  const version = dice.chance(0.35) && { version: dice.pick(versions).name };
  return { group, kind: names.kind, resource: names.plural, ...version };
}

function wildcardMatch(dice: Dice, crd) {
  const anyKind = { kind: '*', resource: '*' };
  return { ...namedMatch(dice, crd), ...dice.pick([anyKind, anyKind, { group: '*' }, { ...anyKind, group: '*' }]) };
}

/**
 * `fits` is the one version whose schema the policy fits, if it names a kind whose versions differ in what it reads. With
 * `pinsFit` the match names that version, as `lint` asks.
 */
export function randomPolicy(dice: Dice, name, crds, pinsFit) {
  const crd = dice.pick(crds);
  const shape = dice.pick(['one', 'one', 'one', 'two', 'wildcard']);
  const match = [shape === 'wildcard' ? wildcardMatch(dice, crd) : namedMatch(dice, crd)];
  if (shape === 'two') match.push(namedMatch(dice, dice.pick(crds.filter((other) => other !== crd))));

  const onMain = dice.chance(0.15);
  const chosen = onMain ? [rises('spec.limit')] : dice.several(1, 2, () => dice.pick(STATUS_RULES));
  const counted = !onMain && shape === 'one' && dice.chance(converts(crd) ? 0.8 : 0.3);
  const version = match[0].version ?? dice.pick(crd.spec.versions).name;
  if (counted) chosen.push(rises(`status.${counterOf(crd, version)}`));
  const fits = counted && converts(crd) ? version : undefined;
  if (fits && pinsFit) match[0].version = fits;
  const spec = {
    match: match.map((entry) => ({ ...entry, ...randomSelectors(dice), ...(onMain && { subresource: '' }) })),
    ...(dice.chance(0.6) && { triggers: [...new Set(chosen.map(({ trigger }) => trigger))] }),
    rules: chosen.map(({ rule }) => ({ ...rule, message: 'no', action: dice.chance(0.15) ? 'warn' : 'deny' })),
  };
  return { document: policyDocument(spec, { name }), fits };
}

function randomStatus(dice: Dice) {
  const small = () => dice.between(0, 4);
  const refs = [{ name: 'a' }, { name: 'a', port: 1 }, { port: 1 }].filter(() => dice.chance(0.7));
  return {
    level: small(),
    count: small(),
    note: dice.between(0, 999),
    parents: (dice.chance(0.5) ? refs : refs.toReversed()).map((ref) => ({ ref, seen: small() })),
    free: dice.pick([{ depth: small() }, { depth: small() }, { other: small() }, [small()], small()]),
  };
}

/** An object in v1, most often with a status. */
export function randomObject(dice: Dice, crd, name) {
  const { group, names, scope } = crd.spec;
  const namespace = scope === 'Namespaced' && { namespace: dice.pick(NAMESPACES).metadata.name };
  return {
    apiVersion: `${group}/v1`,
    kind: names.kind,
    metadata: { name, ...namespace, labels: { color: dice.pick(['green', 'grey']) } },
    spec: { limit: dice.between(0, 4) },
    ...(dice.chance(0.7) && { status: randomStatus(dice) }),
  };
}

/** A change to a few fields of an object in v1, so that many writes leave what a policy guards alone. */
export function randomChange(dice: Dice, { status, ...old }) {
  const changed = { ...status, ...dice.some(0.3, randomStatus(dice)) };
  if (dice.chance(0.1)) delete changed[dice.pick(['level', 'count', 'parents', 'free'])];
  const next = dice.chance(0.2) ? status : dice.chance(0.05) ? undefined : changed;
  const labels = dice.chance(0.15) ? { color: dice.pick(['green', 'grey']) } : old.metadata.labels;
  return {
    ...old,
    metadata: { ...old.metadata, labels },
    spec: { ...old.spec, ...dice.some(0.3, { limit: dice.between(0, 4), note: dice.between(0, 999) }) },
    ...(next && { status: next }),
  };
}
