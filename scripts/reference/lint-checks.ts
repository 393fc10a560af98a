// docs/reference/lint-checks.md, from the checks themselves.

import { CHECKS, type LintCheck } from '../../src/commands/lint/index.js';
import { parseObjects, stringifyYaml } from '../../src/sources/files/index.js';

export const EXAMPLE_CRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { plural: widgets, kind: Widget }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: { type: object, properties: { size: { type: integer } } }`;

export const EXAMPLE_POLICY = `apiVersion: statusgate.dev/v1
kind: StatusPolicy
metadata: { name: sizes }
spec:
  match: [{ group: example.com, kind: Widget, resource: widgets, subresource: "" }]`;

const INTRODUCTION = `<!-- Generated from src/commands/lint/checks by scripts/lint-checks.ts. -->

# Lint checks

Every check of [\`statusgate lint\`](../lint.md), with an example that it reports and one that it passes.

Most examples are fragments. One with a \`type\` is the schema of a \`Widget\`'s \`spec\` field. One with \`metadata\` or
\`spec\` is laid over this CRD:

\`\`\`yaml
${EXAMPLE_CRD}
\`\`\`

Any other without a \`kind\` is laid over the \`spec\` of this policy, and linted with that CRD:

\`\`\`yaml
${EXAMPLE_POLICY}
\`\`\``;

/** The heading and the introduction for the checks whose codes start with each word. */
const SECTIONS: Record<string, string> = {
  server: `What the server would refuse

These cannot be turned off. A finding's \`field\` is the one in the server's own answer. As on the server, a schema that
is not structural hides mistakes in its defaults, and those hide mistakes in its rules.`,
  schema: 'Schemas',
  rule: 'Rules\n\nThese look only at rules that compile.',
  version:
    'Versions that disagree\n\nThese are silent when a webhook converts between versions, by the CRD or by a kustomize patch beside it.',
  compat: `What a change breaks

These run with \`--base\`, on each version that the base serves. A change that may be harmless is an error only with a
[witness](../lint.md#witnesses). If it is not [proved](../proofs.md) either, it is a warning, and the exit status is 2 until it
is [accepted](../lint.md#accepting-a-change).`,
  policy: 'Policies\n\nEach `StatusPolicy` and `StatusGate` is loaded apart from the others, with its overrides.',
  vap: 'ValidatingAdmissionPolicies',
  argocd: `Argo CD

A resource's options are its \`argocd.argoproj.io/sync-options\` annotation, split on commas, trimmed and matched exactly.
\`Replace=true\` and \`ServerSideApply=true\` are also inherited from [its Application](../lint.md#argo-cd-manifests).`,
};

function entry(check: LintCheck): string {
  const { code, severity, optIn, summary, details } = check;
  const examples = (['base', 'bad', 'good'] as const).flatMap((name) => {
    const objects = parseObjects(check[name] ?? '');
    return objects.length > 0 ? `# ${name}\n${objects.map((one) => stringifyYaml(one)).join('---\n')}` : [];
  });
  const level = `${severity === 'error' ? 'Error' : 'Warning'}${optIn ? ', opt-in' : ''}`;
  const text = [`**${level}.** ${summary}.`, details ?? []].flat().join('\n');
  return `### \`${code}\`\n\n${text}\n\n\`\`\`yaml\n${examples.join('\n')}\`\`\``;
}

export function lintChecksPage(): string {
  const checks = [...CHECKS.values()];
  const sectionOf = ({ code }: LintCheck): string => code.slice(0, code.indexOf('/'));
  const sections = [...new Set(checks.map(sectionOf))].flatMap((name) => [
    `## ${SECTIONS[name] ?? name}`,
    ...checks.filter((check) => sectionOf(check) === name).map(entry),
  ]);
  return `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
}
