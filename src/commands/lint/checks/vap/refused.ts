import { type LintCheck, vapExample } from '../../check.js';
import { reportOf } from '../../wording.js';

export const vapRefused: LintCheck = {
  code: 'vap/refused',
  severity: 'error',
  summary: 'The API server would refuse a ValidatingAdmissionPolicy or a binding',
  details: 'An unknown key counts, as it does for kubectl.',
  bad: vapExample('objct.spec.?size.orValue(0) < 5'),
  good: vapExample('object.spec.?size.orValue(0) < 5'),
  vap: ({ errors }) => errors.map(reportOf),
};
