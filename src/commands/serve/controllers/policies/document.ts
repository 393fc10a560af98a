// A policy object as a document to compile: only its name and spec count.

import { API_VERSION, type PolicyDocument } from '../../../../engine/policy/index.js';
import { type KubeObject, stringAt } from '../../../../model/index.js';

export function documentOf({ kind, metadata }: KubeObject, spec: unknown): PolicyDocument {
  const name = stringAt(metadata, 'name');
  return {
    value: { apiVersion: API_VERSION, kind, metadata: { name }, spec },
    file: `${kind}/${name}`,
    inCluster: true,
  };
}

export function specOf(document: PolicyDocument): unknown {
  return (document.value as KubeObject).spec;
}
