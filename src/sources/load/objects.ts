// Files of Kubernetes objects that are judged, or read as context.
import { isNamespaced } from '../../engine/admission/index.js';
import { type ContextSelector, describeContextNearMiss } from '../../engine/policy/index.js';
import { InputError, isObject, type KubeObject, kindOf, objectName } from '../../model/index.js';
import {
  type Document,
  displayName,
  findFiles,
  isManifestOrGzipped,
  ListPages,
  objectOf,
  requireMemoryLeft,
  StreamedFile,
  savedFailure,
} from '../files/index.js';

/** `what` is how the error refers to an object that lacks its type. */
export function typedObjectOf(document: Document, what: string): KubeObject {
  const object = objectOf(document);
  if (typeof object.apiVersion === 'string' && typeof object.kind === 'string') return object;
  throw new InputError(`${what} needs an apiVersion and a kind`, document.file, document.locate([]));
}

/**
 * Why a context entry would pass over an object that is surely meant for it. A manifest with no namespace goes where
 * kubectl is told to put it, so nothing says if an entry with one would read it.
 */
export function whyUnreadAsContext(object: KubeObject, selectors: readonly ContextSelector[]): string | undefined {
  const misspelt = describeContextNearMiss(selectors, object);
  const metadata = isObject(object.metadata) ? object.metadata : {};
  if (misspelt || metadata.namespace) return misspelt;
  const reader = selectors.find(
    ({ namespace, selects }) => namespace && selects({ ...object, metadata: { ...metadata, namespace } }),
  );
  // A custom object that was stored with no namespace is cluster-scoped.
  if (!reader || !(isNamespaced(kindOf(object), undefined) ?? !metadata.resourceVersion)) return undefined;
  return `${objectName(object)} has no namespace, and a context entry looks for it in ${reader.namespace}; set metadata.namespace`;
}

/** A list that lacks its last page is an error, since an object that is left out would be taken as absent. */
export function readTypedObjects(
  paths: readonly string[],
  what: string,
  selectors: readonly ContextSelector[],
  { isDump = false } = {},
): KubeObject[] {
  const pages = new ListPages([{ kind: '*' }]);
  const objects: KubeObject[] = [];
  for (const file of findFiles(paths, isManifestOrGzipped))
    for (const part of new StreamedFile(file).parts({ isDump, onList: (list) => pages.note(list) })) {
      requireMemoryLeft(displayName(file));
      for (const document of part.documents()) {
        const failure = savedFailure(document);
        if (failure) throw failure;
        const object = typedObjectOf(document, what);
        const unread = whyUnreadAsContext(object, selectors);
        if (unread) throw new InputError(unread, document.file, document.locate([]));
        objects.push(object);
      }
    }
  const [unfinished] = pages.unfinished();
  if (unfinished) throw new Error(unfinished);
  return objects;
}
