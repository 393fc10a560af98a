import type { LintCheck } from '../../check.js';

export const crdMismatch: LintCheck = {
  code: 'policy/crd-mismatch',
  severity: 'error',
  summary: "A policy's match, paths, keys or types do not fit its CRD or its built-in kind",
  details:
    'A built-in kind needs no CRD: it has the schema of the Kubernetes version that is judged. Context is typed too, if it is of a built-in kind or its CRD is among the inputs. A served version that lacks what a rule reads is reported at the match: name the `version` that fits, and the API server converts each write to it. A policy that reads `object.apiVersion` is taken to handle each version itself.',
  bad: 'rules: [{id: positive, path: spec.count, rule: self > 0, message: must be positive}]',
  good: 'rules: [{id: positive, path: spec.size, rule: self > 0, message: must be positive}]',
  policy: ({ findings }) => findings('crd-match', 'crd-path', 'crd-field', 'crd-type', 'crd-version'),
};
