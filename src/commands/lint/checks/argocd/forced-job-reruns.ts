import { applicationWith, FORCE, jobWith, OUT_OF_SYNC_ONLY, REPLACE } from '../../argocd/manifest.js';
import type { LintCheck } from '../../check.js';

export const forcedJobReruns: LintCheck = {
  code: 'argocd/forced-job-reruns',
  severity: 'warning',
  summary: 'A Job with Replace=true and Force=true runs again on every sync',
  details: 'It is also given when its Application is not among the inputs. Hooks are passed over.',
  bad: jobWith(`${FORCE},${REPLACE}`),
  good: `[${jobWith(`${FORCE},${REPLACE}`)}, ${applicationWith(OUT_OF_SYNC_ONLY)}]`,
  manifest(job) {
    if (!job.isJob || job.hook || !job.has(REPLACE) || !job.own.includes(FORCE)) return false;
    if (job.inherits(OUT_OF_SYNC_ONLY)) return false;
    const lacking = job.ownerNames(OUT_OF_SYNC_ONLY);
    const why = lacking
      ? `the Application ${lacking} lacks ${OUT_OF_SYNC_ONLY}`
      : 'its Application is not among the inputs';
    const message = `${job.title} is deleted and run again on every sync, even when it has not changed`;
    const help = [
      `add ${OUT_OF_SYNC_ONLY} to its Application's spec.syncPolicy.syncOptions, and lint the two together`,
    ];
    return { message, ...job.at(FORCE), notes: [why], help };
  },
};
