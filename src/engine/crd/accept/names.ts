// The checks on what a CRD is called: its own metadata, its group and the names of its objects.

import { nameChecks, type Profile } from '../../../model/index.js';
import { goQuote } from '../../cel/index.js';
import type { CrdDefinition, CrdNames } from '../definition/definition.js';
import { invalid, required, unsupported } from '../faults.js';
import type { CrdCause } from '../types.js';
import { mixedCaseProblem } from '../write/embedded.js';
import { checkMetadata, type NameCheck, subdomainName } from '../write/metadata.js';
import type { CrdCauseKind } from './kinds.js';
import { CrdPlace } from './place.js';

const APPROVAL = 'api-approved.kubernetes.io';
const SCOPES = ['Cluster', 'Namespaced'];

export function checkLabel(name: string, place: CrdPlace, kind: CrdCauseKind): CrdCause[] {
  const problems = nameChecks.dns1035Label(name);
  return problems.length > 0 ? [place.cause(kind, invalid(name, problems.join(',')))] : [];
}

export function checkOwnMetadata({ metadata, spec }: CrdDefinition, profile: Profile): CrdCause[] {
  const checkName: NameCheck = (name, isPrefix) => [
    ...subdomainName(name, isPrefix),
    ...(name === `${spec.names.plural}.${spec.group}` ? [] : ['must be spec.names.plural+"."+spec.group']),
  ];
  // The server clears the first and overwrites the second.
  const { namespace: _namespace, generation: _generation, ...checked } = metadata;
  return checkMetadata(checked, checkName, profile).map((fault) => CrdPlace.at(fault.field).cause('metadata', fault));
}

export function checkGroupAndScope({ spec: { group, scope } }: CrdDefinition): CrdCause[] {
  const causes: CrdCause[] = [];
  const problem = nameChecks.dns1123Subdomain(group).join(',');
  if (problem || !group.includes('.')) {
    const fault = group ? invalid(group, problem || 'should be a domain with at least one dot') : required();
    causes.push(CrdPlace.at('spec.group').cause('names', fault));
  }
  if (scope === undefined || !SCOPES.includes(scope)) {
    causes.push(CrdPlace.at('spec.scope').cause('names', scope ? unsupported(scope, SCOPES) : required()));
  }
  return causes;
}

export function checkNames(names: CrdNames): CrdCause[] {
  const place = CrdPlace.at('spec.names');
  const { plural, kind, singular = kind.toLowerCase(), listKind = kind && `${kind}List` } = names;
  const causes = Object.entries({ plural, singular, kind, listKind })
    .filter(([, name]) => name === '')
    .map(([key]) => place.child(key).cause('names', required()));
  for (const [key, name] of Object.entries({ plural, singular })) {
    if (name) causes.push(...checkLabel(name, place.child(key), 'names'));
  }
  for (const [key, name] of Object.entries({ kind, listKind })) {
    const problem = name && mixedCaseProblem(name);
    if (problem) causes.push(place.child(key).cause('names', invalid(name, problem)));
  }
  const labels = (key: 'shortNames' | 'categories'): CrdCause[] =>
    (names[key] ?? []).flatMap((name, index) => checkLabel(name, place.child(key).item(index), 'names'));
  causes.push(...labels('shortNames'));
  if (kind && kind === listKind) {
    causes.push(place.child('listKind').cause('names', invalid(listKind, 'kind and listKind may not be the same')));
  }
  return [...causes, ...labels('categories')];
}

/** The groups of the Kubernetes project itself need an annotation. */
export function checkApproval({ metadata, spec }: CrdDefinition): CrdCause[] {
  const approval = metadata.annotations?.[APPROVAL];
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(spec.group)) return [];
  if (approval && /^(unapproved|[a-zA-Z][\w+.-]*:\/\/[^/?\s]+([/?]\P{Cc}*)?$)/u.test(approval)) return [];
  const need = `protected groups must have approval annotation ${goQuote(APPROVAL)}`;
  const see = 'see https://github.com/kubernetes/enhancements/pull/1111';
  const fault = approval
    ? invalid(approval, `${need} with either a URL or a reason starting with "unapproved", ${see}`)
    : required(`${need}, ${see}`);
  return [CrdPlace.at('metadata.annotations').item(APPROVAL).cause('metadata', fault)];
}
