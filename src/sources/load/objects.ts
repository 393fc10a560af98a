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

/** A list that lacks its last page is an error, since an object that is left out would be taken as absent. */
export function readTypedObjects(paths: readonly string[], what: string, { isDump = false } = {}): KubeObject[] {
  const pages = new ListPages([{ kind: '*' }]);
  const objects: KubeObject[] = [];
  for (const file of findFiles(paths, isManifestOrGzipped))
    for (const part of new StreamedFile(file).parts({ isDump, onList: (list) => pages.note(list) })) {
      requireMemoryLeft(displayName(file));
      for (const document of part.documents()) {
        const failure = savedFailure(document);
        if (failure) throw failure;
        objects.push(typedObjectOf(document, what));
      }
    }
  const [unfinished] = pages.unfinished();
  if (unfinished) throw new Error(unfinished);
  return objects;
}
