import { type LintCheck, withGuarantee } from '../../check.js';

export const guaranteeBroken: LintCheck = {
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
};
