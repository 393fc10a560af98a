// The checks of Argo CD's sync options on Jobs and CRDs.

import { isCrd } from '../../../engine/crd/index.js';
import { stringifyJson, valueAt } from '../../../model/index.js';
import type { Document } from '../../../sources/files/index.js';
import { SYNC_OPTIONS } from '../argocd/applications.js';
import type { LintCheck } from '../check.js';
import { grouped } from '../wording.js';

const REPLACE = 'Replace=true';
const FORCE = 'Force=true';
const OUT_OF_SYNC_ONLY = 'ApplyOutOfSyncOnly=true';
const SERVER_SIDE = 'ServerSideApply=true';
const USE_SERVER_SIDE = `set the annotation argocd.argoproj.io/sync-options: ${SERVER_SIDE}, or use kubectl apply --server-side`;

const GATE_NAME = /(?:^|[-.])(?:gate|ready|readiness|wait)(?:$|[-.])/;

const ANNOTATION_BYTES = 262_144;
const LARGE = 'spec: {versions: [{schema: {openAPIV3Schema: {description: LONG}}}]}';

/** The size of all annotations once kubectl has added the last applied configuration; 0 if it is surely small. */
function appliedSize({ value, text }: Document): number {
  // No text becomes twice as long as JSON without YAML aliases.
  if (2 * text.length <= ANNOTATION_BYTES && !/[:-] \*\w/.test(text)) return 0;
  const json = stringifyJson(value);
  // Go writes each of these as a six-byte escape.
  const escapes = 5 * (json.match(/[<>&]/g)?.length ?? 0);
  const others = Object.entries(valueAt(value, ['metadata', 'annotations']) ?? {}).flat();
  return Buffer.byteLength(`kubectl.kubernetes.io/last-applied-configuration${json}\n${others.join('')}`) + escapes;
}

/** For examples. */
const withOptions = (options: string): string => `metadata: {annotations: {${SYNC_OPTIONS.at(-1)}: "${options}"}}`;
const jobWith = (value: string, annotation = 'sync-options', name = 'migrate'): string =>
  `{apiVersion: batch/v1, kind: Job, metadata: {name: ${name}, annotations: {argocd.argoproj.io/${annotation}: "${value}"}}}`;
const applicationWith = (option: string): string =>
  `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: {syncPolicy: {syncOptions: [${option}]}}}`;

export const argoChecks: LintCheck[] = [
  {
    code: 'argocd/job-replace-needs-force',
    severity: 'error',
    summary: 'A Job with Replace=true and no Force=true can never be synced again',
    details: 'Hooks and Jobs with `manualSelector` are passed over.',
    bad: jobWith(REPLACE),
    good: jobWith(`${FORCE},${REPLACE}`),
    manifest(job) {
      if (!job.isJob || job.hook || !job.has(REPLACE) || job.own.includes(FORCE)) return false;
      if (valueAt(job.document.value, ['spec', 'manualSelector']) === true) return false;
      const notes = [
        'the server adds a selector to a Job, and refuses a replacement without it even if nothing changed',
      ];
      if (!job.own.includes(REPLACE)) notes.push(`${REPLACE} comes from the Application ${job.ownerNames()}`);
      const message = `${job.title} has ${REPLACE} without ${FORCE}, so every sync after the first fails`;
      const help = [`set the annotation argocd.argoproj.io/sync-options: ${FORCE},${REPLACE}`];
      return { message, ...job.at(REPLACE), notes, help };
    },
  },
  {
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
  },
  {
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
  },
  {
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
  },
  {
    code: 'argocd/crd-needs-server-side-apply',
    severity: 'warning',
    summary: 'A CRD is too large for client-side apply',
    details: `Annotations may hold 262,144 bytes. It is given only when an Application, or an Argo CD annotation, is among
the inputs. Here \`LONG\` stands for 300 kB of text.`,
    bad: `{${withOptions('Prune=false')}, ${LARGE}}`,
    good: `{${withOptions(SERVER_SIDE)}, ${LARGE}}`,
    manifest(crd) {
      if (!crd.usesArgo || !isCrd(crd.document.value) || crd.has(SERVER_SIDE) || crd.has(REPLACE)) return false;
      const bytes = appliedSize(crd.document);
      if (bytes <= ANNOTATION_BYTES) return false;
      const note = `client-side apply copies its ${grouped(bytes)} bytes into an annotation, and the limit is ${grouped(ANNOTATION_BYTES)}`;
      const message = `${crd.title} is too large for client-side apply`;
      return { message, ...crd.at(SERVER_SIDE), notes: [note], help: [USE_SERVER_SIDE] };
    },
  },
  {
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
  },
];
