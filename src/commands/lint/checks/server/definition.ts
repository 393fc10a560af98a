// Refusals of a CRD's names, versions and schema. The messages are the server's.
import type { DefinitionCauseKind } from '../../../../engine/crd/index.js';
import { withRule } from '../../check.js';
import { refusalChecks } from '../../server/refusals.js';

const version = (fields: string): string => `spec: {versions: [{${fields}}]}`;
const KEYED = 'type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]';

export const definitionChecks = refusalChecks<DefinitionCauseKind>({
  malformed: {
    summary: 'The document is not a v1 CRD, or a value in it has the wrong JSON type',
    bad: '{type: string, maxLength: "63"}',
    good: '{type: string, maxLength: 63}',
  },
  metadata: {
    summary: "The CRD's own name, labels, annotations or finalizers are not valid",
    bad: 'metadata: {name: widget.example.com}',
    good: 'metadata: {name: widgets.example.com}',
  },
  names: {
    summary: 'The group, the scope or one of the names is missing or not valid',
    bad: 'spec: {scope: Namespace}',
    good: 'spec: {scope: Namespaced}',
  },
  versions: {
    summary: 'The versions lack unique valid names, a schema each, or exactly one storage version',
    bad: version('storage: false'),
    good: version('storage: true'),
  },
  subresources: {
    summary: 'A scale path is not valid, or the root of the schema does not suit the status subresource',
    bad: version('subresources: {scale: {specReplicasPath: .size, statusReplicasPath: .status.size}}'),
    good: version('subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}'),
  },
  'printer-column': {
    summary: 'A printer column lacks a name, a known type or a path',
    bad: version('additionalPrinterColumns: [{name: Size, type: int, jsonPath: .spec.size}]'),
    good: version('additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]'),
  },
  'selectable-field': {
    summary: 'A selectable field is not a distinct string, boolean or integer of the schema',
    bad: version('selectableFields: [{jsonPath: .spec}]'),
    good: version('selectableFields: [{jsonPath: .spec.size}]'),
  },
  conversion: {
    summary: 'The conversion strategy or its webhook is not valid',
    bad: 'spec: {conversion: {strategy: Webhook}}',
    good: 'spec: {conversion: {strategy: None}}',
  },
  structural: {
    summary: 'The schema is not structural',
    help: 'give every field a type, and keep types, defaults and rules out of allOf, anyOf, oneOf and not',
    bad: '{type: object, properties: {size: {minimum: 1}}}',
    good: '{type: object, properties: {size: {type: integer, minimum: 1}}}',
  },
  unsupported: {
    summary: 'The CRD uses a keyword or a value that the server does not support',
    bad: '{type: array, items: {type: string}, uniqueItems: true}',
    good: '{type: array, items: {type: string}, x-kubernetes-list-type: set}',
  },
  pattern: {
    summary: 'A pattern is not an RE2 regular expression',
    help: 'RE2 has no lookahead, lookbehind or backreference; a CEL rule can often say the same',
    bad: '{type: string, pattern: "^(?!-)[a-z-]+$"}',
    good: '{type: string, pattern: "^[a-z][a-z-]*$"}',
  },
  'list-type': {
    summary: 'A list type, a map type or a list key does not suit its schema',
    bad: `{${KEYED}, items: {type: object, properties: {name: {type: string}}}}`,
    good: `{${KEYED}, items: {type: object, required: [name], properties: {name: {type: string}}}}`,
  },
  default: {
    summary: 'A default breaks its own schema or rules, or stands where none may',
    help: 'change the default, or the schema or rule that it breaks',
    bad: withRule('type: integer, default: 0', 'self > 0'),
    good: withRule('type: integer, default: 1', 'self > 0'),
  },
});
