// The variables that the expressions of a ValidatingAdmissionPolicy can read, with the server's types.

import { own } from '../../../model/index.js';
import {
  AUTHORIZER,
  BOOL,
  DYN,
  INT,
  listOf,
  mapOf,
  objectType,
  RESOURCE_CHECK,
  STRING,
  TIMESTAMP,
  type Type,
  type Value,
  type Variable,
} from '../../cel/index.js';
import type { VapActivation } from '../evaluate/activation.js';

function struct(name: string, strings: string[], others: Record<string, Type> = {}): Type {
  return objectType(`kubernetes.${name}`, (field) => (strings.includes(field) ? STRING : own(others, field)));
}

const STRINGS = listOf(STRING);
const KIND = struct('GroupVersionKind', ['group', 'version', 'kind']);
const RESOURCE = struct('GroupVersionResource', ['group', 'version', 'resource']);

const REQUEST = struct('AdmissionRequest', ['subResource', 'requestSubResource', 'name', 'namespace', 'operation'], {
  kind: KIND,
  resource: RESOURCE,
  requestKind: KIND,
  requestResource: RESOURCE,
  userInfo: struct('UserInfo', ['username', 'uid'], { groups: STRINGS, extra: mapOf(STRING, STRINGS) }),
  dryRun: BOOL,
  options: DYN,
});

const NAMESPACE = struct('Namespace', [], {
  // The server declares `UID`, though the value has `uid`.
  metadata: struct('NamespaceMetadata', ['name', 'generateName', 'namespace', 'UID', 'resourceVersion'], {
    labels: mapOf(STRING, STRING),
    annotations: mapOf(STRING, STRING),
    creationTimestamp: TIMESTAMP,
    deletionTimestamp: TIMESTAMP,
    deletionGracePeriodSeconds: INT,
    generation: INT,
    finalizers: STRINGS,
  }),
  spec: struct('NamespaceSpec', [], { finalizers: STRINGS }),
  status: struct('NamespaceStatus', ['phase'], {
    conditions: listOf(
      struct('NamespaceCondition', ['status', 'type', 'message', 'reason'], { lastTransitionTime: TIMESTAMP }),
    ),
  }),
});

const MAX_TYPE_DEPTH = 8;

/** The server keeps a variable's type only where it is a scalar, a list or a map. */
export function declaredType(type: Type, depth = 0): Type {
  if (type.kind === 'scalar' || type.kind === 'null') return type;
  if ((type.kind !== 'list' && type.kind !== 'map') || depth === MAX_TYPE_DEPTH) return DYN;
  return { ...type, params: type.params.map((param) => declaredType(param, depth + 1)) };
}

export interface VapDeclarations {
  /** Of `object` and `oldObject`. The server runs a policy with `dyn`, and uses the schema only to warn. */
  object: Type;
  params: Type | undefined;
  variables: ReadonlyMap<string, Type> | undefined;
  authorizer: boolean;
}

export function variablesOf(declared: VapDeclarations): Record<string, Variable<VapActivation>> {
  const { object, params, variables, authorizer } = declared;
  const names: Record<string, Variable<VapActivation>> = {
    object: { type: object, read: ({ input }) => input.object as Value },
    oldObject: { type: object, read: ({ input }) => input.oldObject as Value },
    request: { type: REQUEST, read: (activation) => activation.request() },
    namespaceObject: { type: NAMESPACE, read: (activation) => activation.namespaceObject() },
  };
  if (params) names.params = { type: params, read: ({ input }) => input.params as Value };
  if (variables) {
    const type = objectType('kubernetes.variables', (name) => variables.get(name));
    names.variables = { type, read: (activation) => activation.variables };
  }
  if (authorizer) {
    names.authorizer = { type: AUTHORIZER, read: (activation) => activation.authorizer(false) };
    names['authorizer.requestResource'] = { type: RESOURCE_CHECK, read: (activation) => activation.authorizer(true) };
  }
  return names;
}
