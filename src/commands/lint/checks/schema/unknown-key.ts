import type { LintCheck } from '../../check.js';

export const unknownKey: LintCheck = {
  code: 'schema/unknown-key',
  severity: 'warning',
  summary: 'A key that CRDs do not have, which the server drops',
  bad: '{type: string, maxlength: 63}',
  good: '{type: string, maxLength: 63}',
  crd: ({ analysis }) =>
    analysis.unknownFields.map((keys) => ({
      message: `a CRD has no key \`${keys.at(-1)}\` here`,
      keys,
      span: 'key',
      notes: ['the server drops it, and kubectl refuses the file unless it is given --validate=false'],
      help: ['correct its spelling or its indentation, or remove it'],
      identity: keys.filter((key) => typeof key === 'string').join(),
    })),
};
