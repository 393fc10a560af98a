// Documents that no check would look at, though they are meant as something that lint checks.
import { isCrd, isWholeCrd } from '../../engine/crd/index.js';
import { InputError, isObject, kindOf, type Ledger } from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';

const CRD_GROUP = 'apiextensions.k8s.io';
const CRD_KIND = 'CustomResourceDefinition';

function mistakeIn({ value, file, locate, syntaxWarnings }: Document): InputError | undefined {
  const joined = syntaxWarnings.find(({ key, column }) => key === 'kind' && column === 1);
  if (joined)
    return new InputError('a second "kind" hides the object above it; put a "---" line between them', file, joined);
  if (!isObject(value)) return undefined;
  const { group, kind } = kindOf(value);
  if (kind === 'List' || kind === `${CRD_KIND}List`)
    return new InputError(`a ${kind} needs a list under "items"`, file, locate([]));
  const isTyped = isCrd(value) && value.apiVersion !== undefined;
  if (isTyped || !isWholeCrd(value) || (kind !== CRD_KIND && group !== CRD_GROUP)) return undefined;
  return new InputError(`a CRD needs the apiVersion ${CRD_GROUP}/v1 and the kind ${CRD_KIND}`, file, locate([]));
}

/** Passes each document on, and marks the run as incomplete for each of those. */
export function* notingUnread(documents: Iterable<Document>, ledger: Ledger): Generator<Document> {
  for (const document of documents) {
    const mistake = mistakeIn(document);
    if (mistake) ledger.markIncomplete(mistake.message);
    yield document;
  }
}
