import { isCrd } from '../../../../engine/crd/index.js';
import { FORCE, REPLACE, SERVER_SIDE, USE_SERVER_SIDE, withOptions } from '../../argocd/manifest.js';
import type { LintCheck } from '../../check.js';

export const crdForcedReplace: LintCheck = {
  code: 'argocd/crd-forced-replace',
  severity: 'warning',
  summary: 'A CRD asks to be deleted and created again',
  details: 'Argo CD guards against this by sending a plain update for a CRD; `kubectl replace --force` does not.',
  bad: withOptions(`${FORCE},${REPLACE}`),
  good: withOptions(SERVER_SIDE),
  manifest(crd) {
    if (!isCrd(crd.document.value) || !crd.has(REPLACE) || !crd.own.includes(FORCE)) return false;
    const message = `${crd.title} has ${REPLACE} with ${FORCE}, which asks for it to be deleted and created again`;
    return { message, ...crd.at(FORCE), notes: ['to delete a CRD deletes all its objects'], help: [USE_SERVER_SIDE] };
  },
};
