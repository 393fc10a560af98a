// Files of Kubernetes objects that are judged, or read as context.
import { InputError, type KubeObject } from '../../model/index.js';
import { type Document, findFiles, objectOf, readDocuments } from '../files/index.js';

/** `what` is how the error refers to an object that lacks its type. */
export function typedObjectOf(document: Document, what: string): KubeObject {
  const object = objectOf(document);
  if (typeof object.apiVersion === 'string' && typeof object.kind === 'string') return object;
  throw new InputError(`${what} needs an apiVersion and a kind`, document.file, document.locate([]));
}

export function readTypedObjects(paths: readonly string[], what: string): KubeObject[] {
  return findFiles(paths).flatMap((file) => readDocuments(file).map((document) => typedObjectOf(document, what)));
}
