// The checks of a policy. Most report what its type check or the proof of a guarantee has found.

import { type CompiledPolicy, isSecretKind, readsObject } from '../../../engine/policy/index.js';
import type { LintCheck, Report } from '../check.js';
import { reportOf } from '../wording.js';

const DEPLOYMENTS = 'match: [{group: apps, kind: Deployment, resource: deployments, subresource: ""}]';

const NODES = 'context: {nodes: {apiVersion: v1, kind: Node}}';

const withSecret = (message: string): string =>
  `{context: {key: {apiVersion: v1, kind: Secret, namespace: default, name: key}}, rules: [{id: size, path: spec.size, rule: "string(self) == context.?key.?data.?size.orValue('')", ${message}}]}`;

function secretMessages({ rules, overTime, matches }: CompiledPolicy): Report[] {
  return [...rules, ...overTime].flatMap(({ id, message, messageExpression, secretMessage }) => {
    const ofObject = messageExpression && matches.some(isSecretKind) && readsObject(messageExpression);
    const origin = secretMessage ?? (ofObject ? messageExpression.origin : undefined);
    if (!origin) return [];
    const shown = message === undefined ? "the rule's own text" : '`message`';
    return {
      message: `the messageExpression of ${id} can read a Secret, so ${shown} is shown in its place`,
      notes: [
        'a message goes to the writer, the log, Events and reports, whose readers may have no access to the Secret',
      ],
      help: ['write a `message`, or a messageExpression that reads no Secret, itself or through a variable'],
      source: origin.source,
      keys: origin.path,
      identity: id,
    };
  });
}

const RULES = 'rules: [{id: reported, rule: has(self.status.conditions), message: is needed}]';

/** For examples: a policy that promises a size of at most 10, and has one rule on the size. */
function withGuarantee(rule: string): string {
  const rules = `[{id: limit, path: spec.size, rule: "${rule}", message: is too large}]`;
  return `{rules: ${rules}, guarantees: [{id: small, holds: "self.?spec.?size.orValue(0) <= 10"}]}`;
}

export const policyChecks: LintCheck[] = [
  {
    code: 'policy/invalid',
    severity: 'error',
    summary: 'A policy does not load',
    bad: 'rules: [{id: positive, path: spec.size, rule: slef > 0, message: must be positive}]',
    good: 'rules: [{id: positive, path: spec.size, rule: self > 0, message: must be positive}]',
    policy: ({ errors }) => errors?.map(reportOf),
  },
  {
    code: 'policy/crd-mismatch',
    severity: 'error',
    summary: "A policy's match, paths, keys or types do not fit its CRD or its built-in kind",
    details:
      'A built-in kind needs no CRD: it has the schema of the Kubernetes version that is judged. Context is typed too, if it is of a built-in kind or its CRD is among the inputs. A served version that lacks what a rule reads is reported at the match: name the `version` that fits, and the API server converts each write to it. A policy that reads `object.apiVersion` is taken to handle each version itself.',
    bad: 'rules: [{id: positive, path: spec.count, rule: self > 0, message: must be positive}]',
    good: 'rules: [{id: positive, path: spec.size, rule: self > 0, message: must be positive}]',
    policy: ({ findings }) => findings('crd-match', 'crd-path', 'crd-field', 'crd-type', 'crd-version'),
  },
  {
    code: 'policy/type-error',
    severity: 'error',
    summary: 'A policy misspells a field of `request` or `metadata`, or uses one of them or a param as another type',
    bad: `rules: [{id: by-operator, rule: "request.userInfo.userName == 'operator'", message: is not the operator}]`,
    good: `rules: [{id: by-operator, rule: "request.userInfo.username == 'operator'", message: is not the operator}]`,
    policy: ({ findings }) => findings('field', 'type'),
  },
  {
    code: 'policy/unknown-kind',
    severity: 'warning',
    summary: 'A match or a context entry misspells a group, version, kind or plural, so it selects nothing',
    details: 'Only a near miss of a CRD among the inputs, or of a built-in kind, is reported.',
    bad: '{match: [{group: apps, kind: Deploymnet, resource: deployments}], rules: [{id: set, rule: has(self.status.conditions), message: is needed}]}',
    good: '{match: [{group: apps, kind: Deployment, resource: deployments}], rules: [{id: set, rule: has(self.status.conditions), message: is needed}]}',
    policy: ({ findings }) => findings('unknown-kind'),
  },
  {
    code: 'policy/unknown-enum-value',
    severity: 'warning',
    summary: 'A policy compares a field with a string, in a rule or a param, that its enum lacks',
    bad: `rules: [{id: no-create, rule: "request.operation != 'Create'", message: cannot be created}]`,
    good: `rules: [{id: no-create, rule: "request.operation != 'CREATE'", message: cannot be created}]`,
    policy: ({ findings }) => findings('enum-value'),
  },
  {
    code: 'policy/trigger-gap',
    severity: 'warning',
    summary: 'An update can break a rule without changing any trigger, and is then not judged',
    bad: '{triggers: [metadata.labels], rules: [{id: positive, path: spec.size, rule: self > 0, message: must be positive}]}',
    good: '{triggers: [spec.size], rules: [{id: positive, path: spec.size, rule: self > 0, message: must be positive}]}',
    policy: ({ findings }) => findings('trigger-gap'),
  },
  {
    code: 'policy/scale-bypass',
    severity: 'warning',
    summary: 'A write to /scale can break a rule, and is not sent to the webhook',
    bad: `{${DEPLOYMENTS}, rules: [{id: few, path: spec.replicas, rule: self <= 10, message: at most 10}]}`,
    good: `{${DEPLOYMENTS}, rules: [{id: soon, path: spec.minReadySeconds, rule: self <= 10, message: at most 10}]}`,
    policy: ({ findings }) => findings('scale-bypass'),
  },
  {
    code: 'policy/context-absent',
    severity: 'warning',
    summary: 'A rule ends in an error, and so counts as violated, when a context entry is absent',
    bad: `{${NODES}, rules: [{id: fits, path: spec.size, rule: self <= size(context.nodes), message: is too large}]}`,
    good: `{${NODES}, rules: [{id: fits, path: spec.size, when: has(context.nodes), rule: self <= size(context.nodes), message: is too large}]}`,
    policy: ({ findings }) => findings('context-absent'),
  },
  {
    code: 'policy/secret-in-message',
    severity: 'warning',
    summary: 'A messageExpression can read a Secret, so it is not used',
    details: 'Using `context` whole, or with a computed key, counts as reading every entry.',
    bad: withSecret(`messageExpression: "'must be ' + context.?key.?data.?size.orValue('')"`),
    good: withSecret('message: is not the agreed size'),
    policy: ({ set }) => [...(set?.policies ?? []), ...(set?.gates ?? [])].flatMap(secretMessages),
  },
  {
    code: 'policy/risky-match',
    severity: 'warning',
    summary: 'A policy guards writes that the cluster needs in order to restart the webhook',
    details: 'That is every resource, or the status of Pods or Nodes.',
    bad: `{match: [{group: "", kind: Pod, resource: pods}], ${RULES}}`,
    good: `{match: [{group: apps, kind: Deployment, resource: deployments}], ${RULES}}`,
    policy: ({ set }) => set?.warnings.filter(({ code }) => code === 'risky-match').map(reportOf),
  },
  {
    code: 'policy/guarantee-broken',
    severity: 'error',
    summary: 'A write that the policy allows breaks one of its guarantees',
    bad: withGuarantee('self <= 20'),
    good: withGuarantee('self <= 10'),
    guarantee: ({ keys, subject, witness }) =>
      witness && {
        keys,
        message: `${subject} does not hold`,
        witness,
        witnessShows: 'it holds of the old object and not of the new, and the policy allows the write',
        help: ['add a rule that denies this write, or narrow the exemption, match or triggers that let it through'],
      },
  },
  {
    code: 'policy/guarantee-unproved',
    severity: 'warning',
    summary: 'A guarantee could be neither proved nor broken',
    details: `That includes one that is proved only for short lists, and one whose CRD is not among the inputs. The run is then
incomplete, and exits 2.`,
    bad: withGuarantee('string(self).size() == 1'),
    good: withGuarantee('self <= 9'),
    guarantee: ({ keys, subject, proof }) =>
      proof &&
      proof.result !== 'proved' && {
        keys,
        message: `${subject} is not proved`,
        notes: [
          proof.result === 'bounded'
            ? `it holds for up to ${proof.bound} items in a list or a map, and nothing is known of longer ones`
            : proof.reason,
        ],
        isUnknown: true,
      },
  },
];
