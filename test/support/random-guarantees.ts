// Random CRDs, each with a policy whose guarantee may or may not hold, and random writes to their objects.
import { policyDocument } from '../policy/widgets.js';

const int = { type: 'integer' };
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const COUNT = 'self.?status.?count.orValue(0)';
const countOf = ({ status }) => status?.count ?? 0;
const busyAtMost = (most) => `size(self.?status.?nodes.orValue([]).filter(n, n.?busy.orValue(false))) <= ${most}`;

/** Each has `holds` in CEL and again in JavaScript, and rules that come near to keeping it. */
const CLAIMS = [
  (limit) => ({
    holds: `${COUNT} <= ${limit}`,
    test: (one) => countOf(one) <= limit,
    rules: [
      { path: 'status.count', rule: `self <= ${limit}` },
      { path: 'status.count', rule: `self <= ${limit + 1}` },
      { path: 'status.count', rule: 'self <= oldSelf' },
      { path: 'status.count', optionalOldSelf: true, rule: `self <= oldSelf.orValue(${limit})` },
    ],
  }),
  () => ({
    holds: `${COUNT} <= self.?spec.?max.orValue(0)`,
    test: (one) => countOf(one) <= (one.spec?.max ?? 0),
    rules: [{ path: 'status.count', rule: 'self <= object.?spec.?max.orValue(0)' }],
  }),
  (limit) => ({
    holds: `self.?spec.?replicas.orValue(0) <= ${limit}`,
    test: ({ spec }) => (spec?.replicas ?? 0) <= limit,
    rules: [{ path: 'spec.replicas', rule: `self <= ${limit}` }],
  }),
  (limit) => ({
    holds: busyAtMost(limit),
    test: ({ status }) => (status?.nodes ?? []).filter(({ busy }) => busy).length <= limit,
    rules: [{ rule: busyAtMost(limit + 1) }, { path: 'status.nodes', rule: `size(self) <= ${limit}` }],
  }),
  () => ({
    holds: 'self.?status.?count.hasValue()',
    test: ({ status }) => status?.count !== undefined,
    rules: [{ path: 'status', rule: 'has(self.count)' }],
  }),
  () => ({
    holds: `${COUNT} == 0 || ${COUNT} == self.metadata.?generation.orValue(0)`,
    test: (one) => [0, one.metadata.generation].includes(countOf(one)),
    rules: [],
  }),
];

function randomSchema(dice) {
  const number = () => ({ ...int, ...dice.some(0.12, { default: dice.pick([0, 7]), maximum: 7, nullable: true }) });
  const nodes = { type: 'array', items: object({ busy: { type: 'boolean', ...dice.some(0.15, { default: true }) } }) };
  return object({
    spec: object({ max: number(), replicas: number() }, dice.some(0.15, { default: {} })),
    status: object({ count: number(), nodes }, dice.some(0.15, { default: {} })),
  });
}

const SCALE = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.count' };

export function randomGuarantee(dice, index) {
  const [group, kind, resource] = ['guarantees.example.com', `Pump${index}`, `pump${index}s`];
  const schema = randomSchema(dice);
  const versions = dice.several(1, 2, (at) => ({
    name: `v${at + 1}`,
    served: true,
    storage: at === 0,
    subresources: { ...dice.some(0.8, { status: {} }), ...dice.some(0.3, { scale: SCALE }) },
    schema: { openAPIV3Schema: dice.chance(0.75) ? schema : randomSchema(dice) },
  }));
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${resource}.${group}` },
    spec: { group, scope: 'Cluster', names: { kind, plural: resource }, versions },
  };
  const { holds, test, rules } = dice.pick(CLAIMS)(dice.pick([1, 2, 5]));
  const onStatus = { group, kind, resource, ...dice.some(0.2, { version: dice.pick(versions).name }) };
  const onMain = {
    ...onStatus,
    subresource: '',
    ...dice.some(0.2, { objectSelector: { matchLabels: { tier: 'gold' } } }),
  };
  const rule = (dice.chance(0.5) && dice.pick(rules)) || { rule: holds };
  const policy = policyDocument(
    {
      match: dice.chance(0.7) ? [onStatus, onMain] : [onStatus],
      ...dice.some(0.15, { triggers: dice.pick([['status'], ['status.count'], ['spec', 'status.nodes']]) }),
      rules: [{ ...rule, message: 'is refused' }],
      guarantees: [{ id: 'g', holds }],
    },
    { name: `p${index}` },
  );
  const matched = versions.filter(({ name }) => name === (onStatus.version ?? name));
  return { crd, policy, test, matched };
}

/** A merge patch, and the version and subresource that it goes to. */
export function randomWrite(dice, { spec: { versions } }) {
  const { name: version, subresources } = dice.pick(versions);
  const subresource = dice.pick(['', ...Object.keys(subresources)]);
  const number = () => dice.pick([null, 0, 0, 1, 1, 2, 3, 5, 6, 7]);
  if (subresource === 'scale') return { version, subresource, patch: { spec: { replicas: number() ?? 0 } } };
  const nodes = dice.several(0, 7, () =>
    dice.pick([{ busy: true }, { busy: true }, { busy: true }, { busy: false }, {}]),
  );
  const part = (fields) => (dice.chance(0.15) ? null : dice.some(0.6, fields));
  const patch = dice.some(0.7, {
    metadata: { labels: { tier: dice.pick(['gold', null]) } },
    spec: part({ max: number(), replicas: number() }),
    status: part({ count: number(), nodes }),
  });
  return { version, subresource, patch };
}
