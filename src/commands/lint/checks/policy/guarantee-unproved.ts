import { type LintCheck, withGuarantee } from '../../check.js';

export const guaranteeUnproved: LintCheck = {
  code: 'policy/guarantee-unproved',
  severity: 'warning',
  summary: 'A guarantee could be neither proved nor broken',
  bad: withGuarantee('string(self).size() == 1'),
  good: withGuarantee('self <= 9'),
  guarantee: ({ keys, subject, proof }) =>
    proof?.result === 'unknown' && { keys, message: `${subject} is not proved`, notes: [proof.reason] },
};
