import { applicationWith, jobWith, OUT_OF_SYNC_ONLY } from '../../argocd/manifest.js';
import type { LintCheck } from '../../check.js';

export const optionMisplaced: LintCheck = {
  code: 'argocd/option-misplaced',
  severity: 'warning',
  summary: 'ApplyOutOfSyncOnly=true does nothing on a resource',
  bad: jobWith(OUT_OF_SYNC_ONLY),
  good: applicationWith(OUT_OF_SYNC_ONLY),
  manifest: (resource) =>
    resource.own.includes(OUT_OF_SYNC_ONLY) && {
      message: `${OUT_OF_SYNC_ONLY} does nothing in an annotation of ${resource.title}`,
      ...resource.at(OUT_OF_SYNC_ONLY),
      label: 'ignored here',
      help: ["move it to the Application's spec.syncPolicy.syncOptions"],
    },
};
