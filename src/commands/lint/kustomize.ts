// What a kustomization beside a CRD says of it. In a kubebuilder layout, patches hold parts of CRDs.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type CrdModel, isCrd, isWholeCrd, readCrd } from '../../engine/crd/index.js';
import { stringAt, valueAt } from '../../model/index.js';
import { type Document, parseDocuments, readable, readDocuments } from '../../sources/files/index.js';

const NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

interface Kustomization {
  resources: string[];
  /** The files of its patches, and the patches that it holds as text. */
  patchFiles: string[];
  patchTexts: string[];
}

/** These files were not asked for, so a mistake in one is kustomize's to report. */
const quietly = (read: () => Document[]): Document[] => [...readable(read)];

/** Those in a file's own folder and in the one above. */
function kustomizationsNear(file: string): Kustomization[] {
  const own = dirname(resolve(file));
  const found = existsSync(file)
    ? [own, dirname(own)].flatMap((folder) => NAMES.map((name) => join(folder, name)))
    : [];
  return found.filter(existsSync).flatMap((path) =>
    quietly(() => readDocuments(path)).map(({ value }) => {
      const entries = (key: string): unknown[] => [valueAt(value, [key]) ?? []].flat();
      const patches = [...entries('patches'), ...entries('patchesStrategicMerge')].map((entry) =>
        typeof entry === 'string' ? entry : (stringAt(entry, 'path') ?? stringAt(entry, 'patch') ?? ''),
      );
      const inFolder = (name: unknown): string => resolve(dirname(path), String(name));
      return {
        resources: entries('resources').map(inFolder),
        patchFiles: patches.filter((patch) => !patch.includes('\n')).map(inFolder),
        patchTexts: patches.filter((patch) => patch.includes('\n')),
      };
    }),
  );
}

/** Whether versions are converted by a webhook, by the CRD's own word or by a patch that kustomize applies to it. */
export function convertsByWebhook(crd: CrdModel, file: string | undefined): boolean {
  const patches = (file === undefined ? [] : kustomizationsNear(file)).flatMap(({ patchFiles, patchTexts }) => [
    ...patchFiles.flatMap((patch) => quietly(() => readDocuments(patch))),
    ...patchTexts.flatMap((patch) => quietly(() => parseDocuments(patch))),
  ]);
  return [crd, ...patches.filter(({ value }) => isCrd(value)).map(({ value }) => readCrd(value))].some(
    (one) => one.name === crd.name && one.convertsByWebhook,
  );
}

function isPatch({ value, file }: Document, whole: ReadonlySet<unknown>): boolean {
  const near = kustomizationsNear(file);
  if (near.some(({ patchFiles }) => patchFiles.includes(resolve(file)))) return true;
  const { name, group, kind } = readCrd(value);
  if (group || kind || near.some(({ resources }) => resources.includes(resolve(file)))) return false;
  // kubebuilder writes a patch for each CRD, and lists most of them only in comments.
  return whole.has(name) || (near.length > 0 && basename(dirname(resolve(file))) === 'patches');
}

/** Leaves out the patches. A part of a CRD that is no patch comes last, to be reported. */
export function* withoutPatches(documents: Iterable<Document>): Generator<Document> {
  const whole = new Set<unknown>();
  const parts: Document[] = [];
  for (const document of documents) {
    const { value } = document;
    if (isCrd(value) && !isWholeCrd(value)) parts.push(document);
    else {
      if (isCrd(value)) whole.add(stringAt(value, 'metadata', 'name'));
      yield document;
    }
  }
  yield* parts.filter((part) => !isPatch(part, whole));
}
