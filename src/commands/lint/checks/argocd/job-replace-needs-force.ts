import { valueAt } from '../../../../model/index.js';
import { FORCE, jobWith, REPLACE } from '../../argocd/manifest.js';
import type { LintCheck } from '../../check.js';

export const jobReplaceNeedsForce: LintCheck = {
  code: 'argocd/job-replace-needs-force',
  severity: 'error',
  summary: 'A Job with Replace=true and no Force=true can never be synced again',
  details: 'Hooks and Jobs with `manualSelector` are passed over.',
  bad: jobWith(REPLACE),
  good: jobWith(`${FORCE},${REPLACE}`),
  manifest(job) {
    if (!job.isJob || job.hook || !job.has(REPLACE) || job.own.includes(FORCE)) return false;
    if (valueAt(job.document.value, ['spec', 'manualSelector']) === true) return false;
    const notes = ['the server adds a selector to a Job, and refuses a replacement without it even if nothing changed'];
    if (!job.own.includes(REPLACE)) notes.push(`${REPLACE} comes from the Application ${job.ownerNames()}`);
    const message = `${job.title} has ${REPLACE} without ${FORCE}, so every sync after the first fails`;
    const help = [`set the annotation argocd.argoproj.io/sync-options: ${FORCE},${REPLACE}`];
    return { message, ...job.at(REPLACE), notes, help };
  },
};
