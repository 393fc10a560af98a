// Learned rules as a policy, with the evidence in comments, and a suite.
import { API_VERSION, compilePolicies } from '../../../engine/policy/index.js';
import { apiVersionOf, counted, type JsonObject, printable } from '../../../model/index.js';
import { stringifyYaml } from '../../../sources/files/index.js';
import type { LearnedRule } from './evidence.js';
import type { KindEvidence } from './learner.js';

export interface Naming {
  /** Of the policy, and the start of its files' names. */
  name: string;
  resource: string;
  /** Whether `resource` was only derived from the kind. */
  isGuess: boolean;
}

const indented = (text: string): string => text.replace(/^(?=.)/gm, '    ');

/** The text of each file, by name. */
export function learnedFiles(
  { kind, statusWrites }: KindEvidence,
  learned: readonly LearnedRule[],
  { name, resource, isGuess }: Naming,
): Record<string, string> {
  const head = { apiVersion: API_VERSION, kind: 'StatusPolicy', metadata: { name } };
  const spec = { match: [{ group: kind.group, kind: kind.kind, resource }], action: 'warn' };
  const policyFile = `${name}.policy.yaml`;
  const value = { ...head, spec: { ...spec, rules: learned.map(({ rule }) => rule) } };
  const set = compilePolicies([{ value, file: policyFile }]);
  const whole = (fields: JsonObject): JsonObject => ({
    apiVersion: apiVersionOf(kind),
    kind: kind.kind,
    metadata: { name: 'example', generation: 1 },
    ...fields,
  });
  const tests = learned.map(({ rule, test: { place, old, next, bad } }) => {
    const [stored, broken] = [whole(next), whole({ ...next, status: bad[1] })];
    // One bad write may break several rules, and an expectation lists them all.
    const { violations } = set.review({ oldObject: stored, object: broken, now: 0 });
    const denied = [...new Set([rule.id, ...violations.map((violation) => violation.rule)])];
    return {
      name: rule.id,
      object: whole(old),
      steps: [
        { name: `as written to ${printable(place)}`, replace: stored, expect: 'allowed' },
        { name: bad[0], replace: broken, expect: { denied } },
      ],
    };
  });
  const suite = { ...head, kind: 'StatusPolicyTest', spec: { policies: [policyFile], action: 'deny', tests } };
  const policyText = [
    `# Learned from ${counted(statusWrites, 'status write')}. Each rule held in that run, which does not make it a promise.\n`,
    '# Delete those that your controller may break, with their tests.\n',
    isGuess ? `# The resource is the usual plural of the kind. Correct it if yours is not "${resource}".\n` : '',
    stringifyYaml({ ...head, spec }),
    '  rules:\n',
    ...learned.map(({ rule, evidence }) => indented(`# ${printable(evidence)}\n${stringifyYaml([rule])}`)),
  ];
  const suiteText = [
    '# Each test has a real write, cut down to the fields that its rule reads, and then one that breaks the rule.\n',
    '# Strings other than phases and conditions are replaced, since a status may quote a credential.\n',
    stringifyYaml(suite),
  ];
  return { [policyFile]: policyText.join(''), [`${name}.test.yaml`]: suiteText.join('') };
}
