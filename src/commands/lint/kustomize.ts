// What the kustomizations beside and above a CRD or a policy say of it. In a kubebuilder layout, patches hold parts of CRDs.
import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { type CrdModel, isCrd, isWholeCrd, readCrd } from '../../engine/crd/index.js';
import { isBindingDocument } from '../../engine/vap/index.js';
import { listAt, stringAt, valueAt } from '../../model/index.js';
import { type Document, parseDocuments, readable, readDocuments } from '../../sources/files/index.js';
import { foldersAbove, kustomizationIn, pathsAt } from '../../sources/kustomize/index.js';
import { classify } from '../../sources/load/index.js';

const PATCH_KEYS = ['patches', 'patchesStrategicMerge'];

function kustomizationsAbove(file: string): Document[] {
  return existsSync(file) ? [...foldersAbove(file)].flatMap((folder) => kustomizationIn(folder) ?? []) : [];
}

/** Those in files, and those that it holds as text. They were not asked for, so a mistake in one is kustomize's to report. */
function* patchesOf(kustomization: Document): Generator<Document> {
  for (const path of pathsAt(kustomization, ...PATCH_KEYS).filter(existsSync))
    yield* readable(() => readDocuments(path));
  for (const entry of PATCH_KEYS.flatMap((key) => listAt(kustomization.value, key)))
    yield* readable(() => parseDocuments(stringAt(entry, 'patch') ?? stringAt(entry) ?? ''));
}

/** Whether versions are converted by a webhook, by the CRD's own word or by a patch that kustomize applies to it. */
export function convertsByWebhook(crd: CrdModel, file: string | undefined): boolean {
  const patches = (file === undefined ? [] : kustomizationsAbove(file)).flatMap((one) => [...patchesOf(one)]);
  return [crd, ...patches.filter(({ value }) => isCrd(value)).map(({ value }) => readCrd(value))].some(
    (one) => one.name === crd.name && one.convertsByWebhook,
  );
}

function isListed(file: string, kustomizations: readonly Document[], ...keys: string[]): boolean {
  return kustomizations.some((one) => pathsAt(one, ...keys).includes(resolve(file)));
}

/** Whether it lacks a key that every policy or binding of its kind has. */
function isPartOfPolicy(document: Document): boolean {
  const has = (...keys: string[]): boolean => keys.some((key) => valueAt(document.value, ['spec', key]) !== undefined);
  const kind = classify(document);
  if (kind !== 'vap') return kind === 'policy' && !has('rules', 'overTime');
  if (isBindingDocument(document)) return !has('policyName') || !has('validationActions');
  return !has('matchConstraints') || !has('validations', 'auditAnnotations');
}

function isPatch({ value, file }: Document, whole: ReadonlySet<unknown>): boolean {
  const above = kustomizationsAbove(file);
  if (isListed(file, above, ...PATCH_KEYS)) return true;
  const { name, group, kind } = readCrd(value);
  if (group || kind || isListed(file, above, 'resources')) return false;
  // kubebuilder writes a patch for each CRD, and lists most of them only in comments.
  return whole.has(name) || (above.length > 0 && basename(dirname(resolve(file))) === 'patches');
}

/** Leaves out the patches. A part of a CRD that is no patch comes last, to be reported. */
export function* withoutPatches(documents: Iterable<Document>): Generator<Document> {
  const whole = new Set<unknown>();
  const parts: Document[] = [];
  for (const document of documents) {
    const { value, file } = document;
    if (isCrd(value) && !isWholeCrd(value)) parts.push(document);
    else if (!isPartOfPolicy(document) || !isListed(file, kustomizationsAbove(file), ...PATCH_KEYS)) {
      if (isCrd(value)) whole.add(stringAt(value, 'metadata', 'name'));
      yield document;
    }
  }
  yield* parts.filter((part) => !isPatch(part, whole));
}
