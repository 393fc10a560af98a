// The shape of a StatusPolicyTest. The loader checks files against it, and the published JSON Schema is generated
// from it, so it uses only what JSON Schema can say.
import * as v from 'valibot';
import { ACTIONS, API_VERSION, described, listOf, policySchema } from '../../../engine/policy/index.js';
import { DiagnosticError, diagnosticAt, type Origin, suggest } from '../../../model/index.js';
import { SUITE_KIND } from '../../../sources/load/index.js';

const text = v.pipe(v.string(), v.regex(/\S/, 'must not be empty'));
const object = v.record(v.string(), v.unknown());
const objects = v.array(object);
const action = v.picklist(ACTIONS);

type Like<S extends v.GenericSchema> = v.GenericSchema<v.InferInput<S>, v.InferOutput<S>>;

function optional<S extends v.GenericSchema>(schema: S, about: string): v.OptionalSchema<Like<S>, undefined> {
  return v.optional(described(schema, about));
}

const description = optional(v.string(), 'For the reader; it has no effect.');

const surroundings = {
  objects: optional(objects, 'For a gate: the snapshot. Items are patches, merged by kind, name and namespace.'),
  context: optional(
    objects,
    'The objects that fill context, and the params, Namespaces and RBAC that ValidatingAdmissionPolicies read. Items are patches, merged by kind, name and namespace.',
  ),
  unknownContext: optional(
    v.array(text),
    'The entries of context that are absent even if they are lists, as before a watch has its first answer.',
  ),
  user: optional(
    v.union([
      text,
      v.strictObject({
        username: v.optional(v.string()),
        uid: v.optional(v.string()),
        groups: v.optional(v.array(v.string())),
        extra: v.optional(v.record(v.string(), v.array(v.string()))),
      }),
    ]),
    'Who writes: a name, which gets the groups that the server adds, or exactly request.userInfo. The default has no name and no groups.',
  ),
  authorizer: optional(
    v.picklist(['allow', 'deny']),
    "The answer to a ValidatingAdmissionPolicy's authorizer checks. Without it, the RBAC objects decide.",
  ),
  now: optional(text, 'An RFC 3339 time. The default is the real time.'),
};

const setup = {
  params: optional(object, 'Values for params, by NAME or POLICY/NAME.'),
  match: optional(listOf(text), 'Each GROUP/KIND/RESOURCE, for a policy that has no match.'),
  action: optional(action, 'The action of every rule.'),
  actions: optional(v.record(v.string(), action), 'Actions by rule id.'),
  versions: optional(
    v.union([v.literal('all'), listOf(text)]),
    "Runs each test once for each of these versions of the CRD, or for all that it serves, with the object's apiVersion replaced.",
  ),
  object: optional(object, "The stored object, which is not judged. A test's is a patch to the suite's."),
  ...surroundings,
};

const names = v.array(text);

const outcome = v.strictObject({
  denied: optional(
    names,
    'The rules that deny the write. A ValidatingAdmissionPolicy is NAME/INDEX for one validation, or NAME for any.',
  ),
  warned: optional(names, 'The rules that warn.'),
  audited: optional(names, 'The rules that are violated with the action audit.'),
  exempted: optional(names, 'The exemptions that lift a failure.'),
  errored: optional(names, 'The rules that cannot be evaluated. They count as violated, but are listed only here.'),
  overTime: optional(names, 'The overTime rules that come due in the step.'),
  notReady: optional(names, 'The rules that keep a gate waiting.'),
  terminal: optional(names, "The rules that end a gate's wait."),
  invalid: optional(
    v.union([names, v.strictObject({ includes: listOf(text) })]),
    'The CRD refuses the write: part of each cause, which reads "field: message"; or with {includes: [...]}, of some causes. For a rule that ends in an error, give part of the error.',
  ),
  pruned: optional(names, 'The fields that the CRD drops as unknown.'),
  messages: optional(names, 'Each is part of some violation, which reads "field: message (policy/rule)".'),
  auditAnnotations: optional(
    v.record(v.string(), v.string()),
    'All that ValidatingAdmissionPolicies add to the audit event, by POLICY/KEY.',
  ),
  object: optional(object, 'Fields that the stored object has afterwards. A null is a field that it lacks.'),
});

const WORDS = ['allowed', 'skipped', 'ready'];
const word = v.pipe(
  v.string(),
  v.values(
    WORDS,
    ({ input }) =>
      `must be allowed, skipped, ready or a map${suggest(input, WORDS) || '; a denial must name its rule, as in {denied: [RULE]}'}`,
  ),
);

const step = v.strictObject({
  name: v.optional(text),
  description,
  ...surroundings,
  after: optional(text, 'Moves the time on, such as by 10m or 1h30m.'),
  wait: optional(text, 'Moves the time on and writes nothing. It goes only with name, description and expect.'),
  patch: optional(object, 'Updates the object. Keyed lists merge by key, and null removes a field.'),
  replace: optional(object, 'Updates the object to exactly this.'),
  create: optional(object, 'Creates the object that this patch makes of the stored one, if there is one.'),
  delete: optional(v.literal(true), 'Deletes the stored object. Only a ValidatingAdmissionPolicy can refuse that.'),
  subresource: optional(v.picklist(['status', '']), 'Where an update goes. The default follows the CRD or the policy.'),
  expect: optional(
    v.union([word, outcome]),
    'A word, or the exact sets of rules. A set that is left out must be empty. Only a wait may go without it.',
  ),
});

const test = v.strictObject({
  name: text,
  description,
  skip: optional(text, 'Why the test is not run.'),
  ...setup,
  steps: listOf(step),
});

const mark = v.strictObject({
  policy: optional(text, 'Needed only where the suite has several policies.'),
  in: described(text, 'The expression, as --mutate names it.'),
  from: text,
  to: text,
  occurrence: optional(
    v.pipe(v.number(), v.integer(), v.minValue(1)),
    'Which of several equal changes. The default is 1.',
  ),
  reason: described(text, 'Why no test can tell the mutant from the original.'),
});

export const marksSchema = described(v.array(mark), 'Mutants that no test can kill.');

export const suiteSchema = v.strictObject({
  $schema: v.optional(v.string()),
  apiVersion: v.literal(API_VERSION),
  kind: v.literal(SUITE_KIND),
  metadata: policySchema.entries.metadata,
  spec: v.strictObject({
    description,
    policies: optional(
      listOf(text),
      'Files or folders relative to this file, or the names of built-in policies. They may hold ValidatingAdmissionPolicies with their bindings and params; one that `export vap` made from a policy named here must agree with it on every write.',
    ),
    crd: optional(
      text,
      "A CRD file or a folder of them, relative to this file. The one for a test's kind judges each write before the policies do.",
    ),
    listKeys: optional(
      v.record(v.string(), listOf(text)),
      'The keys by which patches merge a list, by its dotted field.',
    ),
    ...setup,
    tests: listOf(test),
    equivalent: v.optional(marksSchema),
  }),
});

export function suiteError(origin: Origin, message: string, within?: 'key'): DiagnosticError {
  return new DiagnosticError([diagnosticAt('suite', origin, message, within)]);
}

export type SuiteSpec = v.InferOutput<typeof suiteSchema>['spec'];
export type TestSpec = v.InferOutput<typeof test>;
export type StepSpec = v.InferOutput<typeof step>;
export type OutcomeSpec = v.InferOutput<typeof outcome>;
export type SetupSpec = Pick<TestSpec, keyof typeof setup>;
