import { stringifyJson, valueAt } from '../../../../model/index.js';
import { FORCE, jobWith, REPLACE } from '../../argocd/manifest.js';
import type { LintCheck } from '../../check.js';

const GATE_NAME = /(?:^|[-.])(?:gate|ready|readiness|wait)(?:$|[-.])/;

export const gateJobNotHook: LintCheck = {
  code: 'argocd/gate-job-not-hook',
  severity: 'warning',
  optIn: true,
  summary: 'A readiness Job is a hook, which drift detection leaves out',
  details: `A readiness Job has \`gate\`, \`ready\`, \`readiness\` or \`wait\` as a word of its name, or runs \`statusgate gate\`
or \`kubectl wait\`. Helm hooks count too.`,
  bad: jobWith('PostSync', 'hook', 'readiness'),
  good: jobWith('5', 'sync-wave', 'readiness'),
  manifest({ isJob, hook, name, title, document }) {
    if (!isJob || !hook) return false;
    const containers = stringifyJson(valueAt(document.value, ['spec', 'template', 'spec', 'containers']) ?? []);
    if (!/statusgate.*\bgate\b|kubectl\W+wait\b/.test(containers) && !GATE_NAME.test(name)) return false;
    const message = `${title} waits for readiness but is a hook, so a change to it never starts a sync`;
    const help = [`make it an ordinary resource with a sync wave and ${FORCE},${REPLACE}`];
    return { message, keys: hook, span: 'key', help };
  },
};
