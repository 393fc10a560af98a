import { nodesOf } from '../../../../engine/cel/index.js';
import { type LintCheck, type Report, vapExample } from '../../check.js';
import type { VapContext } from '../../vaps.js';

function readsOfNamespace({ vap }: VapContext): Report[] {
  return (vap?.guards ?? []).flatMap(({ name, program, origin }) => {
    const read = nodesOf(program.checked).find((node) => node.kind === 'variable' && node.name === 'namespaceObject');
    if (!read) return [];
    const outcome = vap?.failsClosed ? 'denies the request' : 'skips the policy';
    return {
      message: `the matchCondition ${name} reads \`namespaceObject\`, which is always null there`,
      keys: origin.path,
      span: program.writtenAs(read),
      notes: [`reading a field of null is an error, which ${outcome}`],
      help: ['use `request.namespace` or a `namespaceSelector`, or move the test into a validation'],
    };
  });
}

const example = (expression: string): string =>
  `${vapExample('object.spec.?size.orValue(0) < 5')}\n  matchConditions: [{name: shop, expression: "${expression}"}]`;

export const vapNullNamespace: LintCheck = {
  code: 'vap/null-namespace',
  severity: 'warning',
  summary: 'A `matchCondition` reads `namespaceObject`',
  details: 'The server accepts the policy, but looks the Namespace up only after the conditions have matched.',
  bad: example("namespaceObject.metadata.name == 'shop'"),
  good: example("request.namespace == 'shop'"),
  vap: readsOfNamespace,
};
