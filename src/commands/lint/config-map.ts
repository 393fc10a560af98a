// Policies inside a ConfigMap, which is how the chart delivers them.

import { fieldOf, InputError, isObject, type Position } from '../../model/index.js';
import { type Document, isManifest, parseDocuments } from '../../sources/files/index.js';
import { API_GROUP, classify } from '../../sources/load/index.js';

function parseEntry(map: Document, key: string, text: string): Document[] {
  const outer = ({ line, column }: Position): Position => {
    const before = text.split('\n', line - 1).reduce((length, one) => length + one.length + 1, 0);
    return map.locate(['data', key], before + column - 1);
  };
  try {
    return parseDocuments(text, map.file).map((inner) => ({
      ...inner,
      text: map.text,
      locate: (path, within) => outer(inner.locate(path, within)),
      syntaxWarnings: inner.syntaxWarnings.map((warning) => ({ ...warning, ...outer(warning) })),
    }));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const { line = 1, column = 1 } = error;
    throw new InputError(`${key}: ${error.reason}`, map.file, outer({ line, column }));
  }
}

/** Their positions are in the ConfigMap's own file. */
export function policiesInConfigMap(document: Document): Document[] {
  const data = fieldOf(document.value, 'kind') === 'ConfigMap' && fieldOf(document.value, 'data');
  return Object.entries(isObject(data) ? data : {})
    .filter(([key, text]) => isManifest(key) && String(text).includes(`${API_GROUP}/v`))
    .flatMap(([key, text]) => parseEntry(document, key, String(text)))
    .filter((inner) => classify(inner) === 'policy');
}
