// Files of Kubernetes objects that are judged, or read as context.
import { InputError, type KubeObject } from '../../model/index.js';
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
 * A list that lacks its last page is an error, since an object that is left out would be taken as absent. `withLists`
 * adds an empty list for each that says what there is: one that names its kind, or a `List` in a file with no object.
 */
export function readTypedObjects(
  paths: readonly string[],
  what: string,
  { isDump = false, withLists = false } = {},
): KubeObject[] {
  const pages = new ListPages([{ kind: '*' }]);
  const objects: KubeObject[] = [];
  for (const file of findFiles(paths, isManifestOrGzipped)) {
    const [before, lists]: [number, KubeObject[]] = [objects.length, []];
    const onList = (list: Document): void => {
      pages.note(list);
      const { apiVersion, kind } = objectOf(list);
      if (withLists) lists.push({ apiVersion, kind, items: [] });
    };
    for (const part of new StreamedFile(file).parts({ isDump, onList })) {
      requireMemoryLeft(displayName(file));
      for (const document of part.documents()) {
        const failure = savedFailure(document);
        if (failure) throw failure;
        objects.push(typedObjectOf(document, what));
      }
    }
    objects.push(...lists.filter(({ kind }) => kind !== 'List' || objects.length === before));
  }
  const [unfinished] = pages.unfinished();
  if (unfinished) throw new Error(unfinished);
  return objects;
}
