// The checks on x-kubernetes-list-type, x-kubernetes-list-map-keys and x-kubernetes-map-type.

import { own } from '../../../model/index.js';
import { itemSchema, type Schema } from '../../schema/index.js';
import { type Fault, forbidden, invalid, required, unsupported } from '../faults.js';
import type { CrdCause } from '../types.js';
import type { CrdPlace, ReportFault } from './place.js';

const LIST_TYPE = 'x-kubernetes-list-type';
const MAP_TYPE = 'x-kubernetes-map-type';
const MAP_KEYS = 'x-kubernetes-list-map-keys';
const LIST_TYPES = ['atomic', 'set', 'map'];
const MAP_TYPES = ['atomic', 'granular'];

function mustBe(found: string | undefined, detail: string): Fault {
  return found === undefined ? required(detail) : invalid(found, detail);
}

function checkSetItems(items: Schema, place: CrdPlace, report: ReportFault): void {
  // For an object the server shows the list type where it means the map type.
  const fault = invalid(items[LIST_TYPE] ?? null, `must be atomic as item of a list with ${LIST_TYPE}=set`);
  if (items.type === 'array' && (items[LIST_TYPE] ?? 'atomic') !== 'atomic') report(place.child(LIST_TYPE), fault);
  if (items.type === 'object' && items[MAP_TYPE] !== 'atomic') report(place.child(MAP_TYPE), fault);
}

function checkMapList(schema: Schema, place: CrdPlace, report: ReportFault): void {
  const keys = schema[MAP_KEYS] ?? [];
  const items = itemSchema(schema);
  const itemsPlace = place.child('items');
  const because = `if ${LIST_TYPE} is map`;
  const becauseOfParent = `if parent array's ${LIST_TYPE} is map`;
  if (keys.length === 0) report(place.child(MAP_KEYS), required(`must not be empty ${because}`));
  if (schema.items === undefined) report(itemsPlace, required(`must have a schema ${because}`));
  else if (items === undefined) report(itemsPlace, invalid(schema.items, `must only have a single schema ${because}`));
  else if (items.type !== 'object') {
    report(itemsPlace.child('type'), invalid(items.type ?? '', `must be object ${becauseOfParent}`));
  } else {
    for (const [index, key] of keys.entries()) {
      const property = own(items.properties, key);
      if (!property) report(place.child(MAP_KEYS), invalid(keys, 'entries must all be names of item properties'));
      else if (property.type === 'array' || property.type === 'object') {
        report(itemsPlace.property(key).child('type'), invalid('object', `must be a scalar type ${becauseOfParent}`));
      }
      if (keys.indexOf(key) < index) report(place.child(MAP_KEYS), invalid(keys, 'must not contain duplicate entries'));
    }
  }
}

function checkKeysArePresent(items: Schema, keys: string[], place: CrdPlace, report: ReportFault): void {
  for (const key of keys) {
    const property = own(items.properties, key);
    const so = `this property is in ${MAP_KEYS}, so it`;
    if (property && property.default === undefined && !items.required?.includes(key)) {
      report(place.property(key).child('default'), required(`${so} must have a default or be a required property`));
    }
    if (property?.nullable) report(place.property(key).child('nullable'), forbidden(`${so} cannot be nullable`));
  }
}

export function checkListType(schema: Schema, place: CrdPlace, causes: CrdCause[]): void {
  const { type, [LIST_TYPE]: listType, [MAP_TYPE]: mapType, [MAP_KEYS]: keys } = schema;
  if (listType === undefined && mapType === undefined && keys === undefined) return;
  const report: ReportFault = (where, fault) => causes.push(where.cause('list-type', fault));
  const items = itemSchema(schema);
  if (mapType !== undefined) {
    if (type !== 'object') report(place.child('type'), mustBe(type, `must be object if ${MAP_TYPE} is specified`));
    if (!MAP_TYPES.includes(mapType)) report(place.child(MAP_TYPE), unsupported(mapType, MAP_TYPES));
  }
  if (listType !== undefined) {
    if (type !== 'array') report(place.child('type'), mustBe(type, `must be array if ${LIST_TYPE} is specified`));
    else if (listType === 'set' && items) checkSetItems(items, place.child('items'), report);
    if (!LIST_TYPES.includes(listType)) report(place.child(LIST_TYPE), unsupported(listType, LIST_TYPES));
  }
  if (listType === 'map') checkMapList(schema, place, report);
  else if (keys) report(place.child(LIST_TYPE), mustBe(listType, `must be map if ${MAP_KEYS} is non-empty`));
  if (items?.nullable && (listType === 'set' || listType === 'map')) {
    report(place.child('items').child('nullable'), forbidden(`cannot be nullable when ${LIST_TYPE} is ${listType}`));
  }
  if (items && keys && listType === 'map') checkKeysArePresent(items, keys, place.child('items'), report);
}
