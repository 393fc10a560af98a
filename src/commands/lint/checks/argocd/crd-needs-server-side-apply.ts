import { isCrd } from '../../../../engine/crd/index.js';
import { stringifyJson, valueAt } from '../../../../model/index.js';
import type { Document } from '../../../../sources/files/index.js';
import { REPLACE, SERVER_SIDE, USE_SERVER_SIDE, withOptions } from '../../argocd/manifest.js';
import type { LintCheck } from '../../check.js';
import { grouped } from '../../wording.js';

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

export const crdNeedsServerSideApply: LintCheck = {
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
};
