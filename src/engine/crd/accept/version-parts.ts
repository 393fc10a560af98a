// The checks on the smaller parts of a version: its warning, scale paths, printer columns and selectable fields.

import type { Schema } from '../../schema/index.js';
import type { VersionDefinition } from '../definition/definition.js';
import { parseFieldPath } from '../expression/field-path.js';
import { duplicate, type Fault, invalid, required, tooMany } from '../faults.js';
import type { CrdCause } from '../types.js';
import type { CrdPlace } from './place.js';

const COLUMN_TYPES = ['boolean', 'date', 'integer', 'number', 'string'];
const COLUMN_FORMATS = ['byte', 'date', 'date-time', 'double', 'float', 'int32', 'int64', 'password'];
const MAX_SELECTABLE_FIELDS = 8;

export function checkDeprecation(
  { deprecated, deprecationWarning: text }: VersionDefinition,
  place: CrdPlace,
): CrdCause[] {
  if (text === undefined) return [];
  const problems: string[] = [];
  const unprintable = text.search(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u);
  if (Buffer.byteLength(text) > 256) problems.push('must be <= 256 characters long');
  if (text === '') problems.push('must not be an empty string');
  if (unprintable >= 0) {
    const index = Buffer.byteLength(text.slice(0, unprintable));
    problems.push(`must only contain printable UTF-8 characters; non-printable character found at index ${index}`);
  }
  return (deprecated ? problems : ['can only be set for deprecated versions']).map((problem) =>
    place.child('deprecationWarning').cause('versions', invalid(text, problem)),
  );
}

function pathFault(path: string | undefined, roots: string[]): Fault | undefined {
  if (!path) return required();
  if (!path.startsWith('.')) return invalid(path, 'must be a simple json path starting with .');
  if (roots.length === 0 || roots.some((root) => path.startsWith(`${root}.`))) return undefined;
  return invalid(path, `should be a json path under ${roots.length > 1 ? 'either ' : ''}${roots.join(' or ')}`);
}

export function checkSubresources({ subresources }: VersionDefinition, place: CrdPlace): CrdCause[] {
  const scale = subresources?.scale;
  if (scale === undefined) return [];
  return Object.entries({
    specReplicasPath: pathFault(scale.specReplicasPath, ['.spec']),
    statusReplicasPath: pathFault(scale.statusReplicasPath, ['.status']),
    labelSelectorPath: scale.labelSelectorPath ? pathFault(scale.labelSelectorPath, ['.spec', '.status']) : undefined,
  }).flatMap(([key, fault]) => (fault ? [place.child('scale').child(key).cause('subresources', fault)] : []));
}

export function checkColumns({ additionalPrinterColumns = [] }: VersionDefinition, place: CrdPlace): CrdCause[] {
  const causes: CrdCause[] = [];
  for (const [index, { name, type, format, jsonPath }] of additionalPrinterColumns.entries()) {
    const add = (key: string, fault: Fault | undefined, keys = [key]): void => {
      if (fault) causes.push(place.item(index).child(key, keys).cause('printer-column', fault));
    };
    const types = `must be one of ${COLUMN_TYPES.join(',')}`;
    if (!name) add('name', required());
    if (!COLUMN_TYPES.includes(type ?? '')) add('type', type ? invalid(type, types) : required(types));
    if (format && !COLUMN_FORMATS.includes(format)) {
      add('format', invalid(format, `must be one of ${COLUMN_FORMATS.join(',')}`));
    }
    add('JSONPath', pathFault(jsonPath, []), ['jsonPath']);
  }
  return causes;
}

export function checkSelectableFields(
  { selectableFields = [] }: VersionDefinition,
  schema: Schema,
  place: CrdPlace,
): CrdCause[] {
  const causes: CrdCause[] = [];
  const seen = new Set<string>();
  for (const [index, { jsonPath }] of selectableFields.entries()) {
    const add = (fault: Fault): number =>
      causes.push(place.item(index).child('jsonPath').cause('selectable-field', fault));
    const path = parseFieldPath(jsonPath ?? '', schema, false);
    if (jsonPath === undefined) add(required());
    else if (!path.ok) add(invalid(jsonPath, `is an invalid path: ${path.message}`));
    else {
      if (path.names[0] === 'metadata') add(invalid(jsonPath, 'must not point to fields in metadata'));
      if (!['string', 'boolean', 'integer'].includes(path.schema.type ?? '')) {
        const detail =
          'must point to a field of type string, boolean or integer. Enum string fields and strings with formats are allowed.';
        add(invalid(jsonPath, detail));
      }
      if (seen.has(path.text)) add(duplicate(jsonPath));
      seen.add(path.text);
    }
  }
  if (seen.size > MAX_SELECTABLE_FIELDS) {
    causes.push(place.cause('selectable-field', tooMany(seen.size, MAX_SELECTABLE_FIELDS)));
  }
  return causes;
}
