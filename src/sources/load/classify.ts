import { isCrd } from '../../engine/crd/index.js';
import { isPolicyDocument } from '../../engine/policy/index.js';
import { isVapDocument } from '../../engine/vap/index.js';
import { fieldOf, isObject, kindOf, type SourceDocument } from '../../model/index.js';

export const API_GROUP = 'statusgate.dev';
export const SUITE_KIND = 'StatusPolicyTest';

export function isNamedAsSuite(file: string): boolean {
  return /\.test\.(?:ya?ml|json)$/i.test(file);
}

/**
 * What a document is meant to be. One of our API group is never `other`, so that its loader reports a misspelt kind.
 * A `policy` is a StatusPolicy, a StatusGate or a StatusPolicyOverride, and a `vap` is a ValidatingAdmissionPolicy or
 * its binding.
 */
export function classify({ value, file = '' }: SourceDocument): 'crd' | 'policy' | 'vap' | 'suite' | 'other' {
  if (!isObject(value)) return 'other';
  if (isCrd(value)) return 'crd';
  if (isPolicyDocument(value)) return 'policy';
  if (isVapDocument(value)) return 'vap';
  const { group, kind } = kindOf(value);
  const has = (key: string): boolean => fieldOf(value.spec, key) !== undefined;
  if (kind === SUITE_KIND || (isNamedAsSuite(file) && has('tests'))) return 'suite';
  if (group !== API_GROUP) return 'other';
  return !has('rules') && !has('overTime') && (has('tests') || isNamedAsSuite(file)) ? 'suite' : 'policy';
}
