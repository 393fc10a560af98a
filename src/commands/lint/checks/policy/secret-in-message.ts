import type { CompiledPolicy } from '../../../../engine/policy/index.js';
import { isSecretKind, readsObject } from '../../../../engine/policy/index.js';
import type { LintCheck, Report } from '../../check.js';

const example = (message: string): string =>
  `{context: {key: {apiVersion: v1, kind: Secret, namespace: default, name: key}}, rules: [{id: size, path: spec.size, rule: "string(self) == context.?key.?data.?size.orValue('')", ${message}}]}`;

function reportsOn({ rules, overTime, matches }: CompiledPolicy): Report[] {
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

export const secretInMessage: LintCheck = {
  code: 'policy/secret-in-message',
  severity: 'warning',
  summary: 'A messageExpression can read a Secret, so it is not used',
  details: 'Using `context` whole, or with a computed key, counts as reading every entry.',
  bad: example(`messageExpression: "'must be ' + context.?key.?data.?size.orValue('')"`),
  good: example('message: is not the agreed size'),
  policy: ({ set }) => [...(set?.policies ?? []), ...(set?.gates ?? [])].flatMap(reportsOn),
};
