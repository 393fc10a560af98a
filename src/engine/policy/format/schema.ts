// The shape of each kind of policy document. The loader checks files against these, and the published JSON Schemas
// are generated from them, so they use only what JSON Schema can say.
import * as v from 'valibot';
import { selectorShape } from '../../../model/index.js';

export const API_VERSION = 'statusgate.dev/v1';
export const ACTIONS = ['deny', 'warn', 'audit'] as const;

export function described<S extends v.GenericSchema>(
  schema: S,
  text: string,
): v.SchemaWithPipe<readonly [S, v.DescriptionAction<v.InferOutput<S>, string>]> {
  return v.pipe(schema, v.description(text));
}

export function listOf<S extends v.GenericSchema>(item: S): v.GenericSchema<v.InferInput<S>[], v.InferOutput<S>[]> {
  return v.pipe(v.array(item), v.minLength(1, 'must not be empty'));
}

const text = v.pipe(v.string(), v.regex(/\S/, 'must not be empty'));
const id = v.pipe(
  v.string(),
  v.regex(/^[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?$/, 'must be letters and digits, with "-", "_" or "." between them'),
  v.maxLength(253, 'must be at most 253 characters'),
);
const identifier = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, 'must be a CEL name: letters, digits and "_"'));
const strings = v.record(v.string(), v.string());
const action = described(v.picklist(ACTIONS), 'deny refuses the write, warn tells its sender, audit only records it.');
const params = described(v.record(identifier, v.unknown()), 'Values for params.NAME, of any JSON type.');
// A key with nothing after it is null. That may stand for an empty list or map, but never for a condition.
const description = v.nullish(described(v.string(), 'For the reader; it has no effect.'));

const metadata = v.strictObject({
  name: id,
  namespace: v.optional(v.string()),
  labels: v.nullish(strings),
  annotations: v.nullish(strings),
  // What `kubectl get` adds. None of it has any effect.
  ...v.entriesFromList(
    [
      'uid',
      'resourceVersion',
      'generation',
      'generateName',
      'creationTimestamp',
      'deletionTimestamp',
      'deletionGracePeriodSeconds',
      'finalizers',
      'ownerReferences',
      'managedFields',
      'selfLink',
    ],
    v.optional(v.unknown()),
  ),
});

const selector = selectorShape(text);

const match = described(
  listOf(
    v.strictObject({
      group: v.optional(described(v.string(), 'The API group. It may be left out for a kind of the core group.')),
      version: v.optional(described(text, 'One API version. The default is all of them.')),
      kind: described(text, 'Such as KubeAPIServer.'),
      resource: described(text, 'The plural, such as kubeapiservers.'),
      subresource: v.optional(
        described(v.picklist(['status', '']), 'The default is status. Say "" for every write to the main resource.'),
      ),
      namespaceSelector: v.optional(
        described(
          selector,
          "Narrows it by the labels of the object's Namespace. A cluster-scoped object always matches.",
        ),
      ),
      objectSelector: v.optional(
        described(selector, 'Narrows it to objects that have these labels, before or after the write.'),
      ),
    }),
  ),
  'The kinds to judge. Without it, --match supplies them.',
);

const contextEntry = v.strictObject({
  apiVersion: text,
  kind: text,
  resource: v.optional(described(text, 'The plural, where it does not follow from the kind.')),
  name: v.optional(described(text, 'Without a name, the entry is a list.')),
  namespace: v.optional(text),
  labelSelector: v.optional(v.union([v.string(), selector])),
});

const variables = described(
  v.array(v.strictObject({ name: identifier, expression: text })),
  'CEL expressions, read as variables.NAME and computed on first use. Each sees the ones above it.',
);

const exemptions = v.array(
  v.strictObject({
    id,
    rules: described(listOf(v.string()), 'The ids of the rules whose failures it lifts.'),
    reason: described(text, 'Why it exists.'),
    expires: v.optional(described(v.string(), 'An RFC 3339 time, or a date for 00:00 UTC of that day.')),
    when: v.optional(described(text, 'CEL that sees what the failed rule saw. Without it, every failure is lifted.')),
  }),
);

const ruleEntries = {
  id,
  description,
  path: v.optional(
    described(v.string(), 'Where self is: dotted fields, [key1,key2?] or [*]. The default is the root.'),
  ),
  kinds: v.optional(described(listOf(text), 'Narrows the rule to some of the matched kinds.')),
  when: v.optional(described(text, 'CEL. The rule runs only where this is true.')),
  action: v.optional(action),
  variables: v.nullish(variables),
  rule: described(text, 'CEL that must be true.'),
  message: v.optional(text),
  messageExpression: v.optional(described(text, 'CEL that gives the message. If it fails, message is used.')),
  reason: v.optional(
    v.picklist(['FieldValueInvalid', 'FieldValueForbidden', 'FieldValueRequired', 'FieldValueDuplicate']),
  ),
  fieldPath: v.optional(described(text, "The field to blame, below self: .name or ['a.b'].")),
};

const policyRule = v.strictObject({
  ...ruleEntries,
  advisory: v.optional(
    described(v.boolean(), 'A valid write can break it, so it only warns when the whole policy is set to deny.'),
  ),
  optionalOldSelf: v.optional(described(v.boolean(), 'Runs the rule with no old value too; oldSelf is an optional.')),
  scan: v.optional(
    described(
      v.boolean(),
      'Whether scan runs the rule on stored objects, as on a create. The default is true unless it reads the old object or the request.',
    ),
  ),
  ratchet: v.optional(
    described(
      v.boolean(),
      'Whether an unchanged value passes. The default is true for a rule that reads only self and params.',
    ),
  ),
});

const overTimeRule = v.strictObject({
  ...policyRule.entries,
  within: v.optional(
    described(
      text,
      'A duration, or params.NAME. It is a violation for the rule to be false this long without a break.',
    ),
  ),
  atMost: v.optional(
    described(
      v.strictObject({
        times: described(v.union([v.number(), text]), 'A whole number, or params.NAME.'),
        per: described(text, 'A duration, or params.NAME.'),
      }),
      'It is a violation for a write to fail the rule when this many earlier ones did, within the duration.',
    ),
  ),
  eventually: v.optional(
    described(v.literal(true), 'It is a violation for when to stop holding, if the rule was never true while it held.'),
  ),
  grace: v.optional(
    described(text, 'With eventually: a duration, or params.NAME. If when held for less, there is no violation.'),
  ),
});

const gateRule = v.strictObject({
  ...ruleEntries,
  scope: v.optional(described(v.picklist(['object', 'set']), 'With set, the rule runs once and reads objects.')),
  terminal: v.optional(described(v.boolean(), 'Whether a failure ends the wait.')),
  inconclusive: v.optional(
    described(v.boolean(), 'A failure means that the gate cannot tell. If nothing else fails, there is no verdict.'),
  ),
});

const specEntries = {
  description,
  match: v.optional(match),
  when: v.optional(described(text, 'CEL. The rules run only if this is true.')),
  action: v.optional(action),
  params: v.nullish(params),
  context: v.nullish(described(v.record(identifier, contextEntry), 'Other objects, read as context.NAME.')),
  variables: v.nullish(variables),
  exemptions: v.nullish(exemptions),
};

const header = {
  $schema: v.optional(v.string()),
  apiVersion: v.literal(API_VERSION),
  metadata,
  status: v.optional(described(v.unknown(), 'Written in a cluster; in a file it has no effect.')),
};

export const policySchema = v.strictObject({
  ...header,
  kind: v.literal('StatusPolicy'),
  spec: v.strictObject({
    ...specEntries,
    triggers: v.optional(described(v.array(text), 'Dotted fields. An update that changes none of them is skipped.')),
    rules: v.optional(described(v.array(policyRule), 'Rules on one write. They may be left out if overTime has some.')),
    overTime: v.optional(
      described(
        listOf(overTimeRule),
        'Rules on a history, each with one of within, atMost and eventually. They never refuse a write.',
      ),
    ),
    guarantees: v.optional(
      described(
        listOf(
          v.strictObject({ id, description, holds: described(text, 'CEL on self, the whole object, and params.') }),
        ),
        'What no update that the deny rules allow can make untrue. lint proves each against a CRD; they judge no write.',
      ),
    ),
  }),
});

export const gateSchema = v.strictObject({
  ...header,
  kind: v.literal('StatusGate'),
  spec: v.strictObject({ ...specEntries, rules: listOf(gateRule) }),
});

export const overrideSchema = v.strictObject({
  ...header,
  kind: v.literal('StatusPolicyOverride'),
  spec: v.strictObject({
    description,
    policy: described(id, 'The name of the policy or gate to change.'),
    action: v.optional(action),
    actions: v.nullish(described(v.record(v.string(), action), 'Actions by rule id.')),
    namespaceSelector: v.optional(
      described(
        selector,
        'Limits action and actions to objects in these namespaces. The override may then set nothing else.',
      ),
    ),
    params: v.nullish(params),
    match: v.optional(match),
    exemptions: v.nullish(exemptions),
  }),
});

export type RuleSpec = v.InferOutput<typeof policyRule> & v.InferOutput<typeof gateRule>;
export type OverTimeSpec = v.InferOutput<typeof overTimeRule>;
export type Spec = Omit<v.InferOutput<typeof policySchema>['spec'], 'rules'> & { rules: RuleSpec[] };
export type OverrideSpec = v.InferOutput<typeof overrideSchema>['spec'];
export type MatchSpec = v.InferOutput<typeof match>[number];
export type ContextSpec = v.InferOutput<typeof contextEntry>;
export type ExemptionSpec = v.InferOutput<typeof exemptions>[number];
export type VariableSpec = v.InferOutput<typeof variables>[number];
