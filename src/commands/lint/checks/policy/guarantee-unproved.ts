import { type LintCheck, withGuarantee } from '../../check.js';

export const guaranteeUnproved: LintCheck = {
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
};
