// Uniqueness in lists of type `set` and `map`.

import { canonicalJson, isObject, type JsonObject, own, setOwn } from '../../../model/index.js';
import type { SchemaNode } from '../../schema/index.js';
import { at, duplicate, type Fault, type FieldFault, invalid } from '../faults.js';
import { eachContainer } from './coerce.js';

function keyFields(item: unknown, keys: readonly string[]): JsonObject {
  const fields: JsonObject = {};
  for (const key of keys) {
    const value = isObject(item) ? own(item, key) : undefined;
    if (value !== undefined) setOwn(fields, key, value);
  }
  return fields;
}

/** Only the second appearance of a value is reported. */
function reportRepeats(identities: unknown[], report: (index: number, fault: Fault) => void): void {
  const seen = new Map<string, number>();
  identities.forEach((identity, index) => {
    const text = typeof identity === 'string' ? `"${identity}` : canonicalJson(identity);
    const count = (seen.get(text) ?? 0) + 1;
    seen.set(text, count);
    if (count === 2) report(index, duplicate(identity));
  });
}

export function checkListTypes(object: JsonObject, root: SchemaNode): FieldFault[] {
  const faults: FieldFault[] = [];
  const leads = (node: SchemaNode): boolean => node.leadsToListType;
  eachContainer(object, root, '', leads, (list, { listType, schema }, path, keys) => {
    if (!Array.isArray(list) || (listType !== 'set' && listType !== 'map')) return;
    const report = (index: number, fault: Fault): number =>
      faults.push(at(`${path}[${index}]`, fault, [...keys, index]));
    if (listType === 'set' && list.length > 1) reportRepeats(list, report);
    if (listType !== 'map') return;
    const stray = list.findIndex((item) => item !== null && !isObject(item));
    if (stray >= 0) {
      report(stray, invalid(list[stray], 'must be an object for an array of list-type map'));
    } else if (list.length > 1) {
      const identities = list.map((item) => keyFields(item, schema['x-kubernetes-list-map-keys'] ?? []));
      reportRepeats(identities, report);
    }
  });
  return faults;
}
