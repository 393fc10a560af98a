// Loads policies together with the ValidatingAdmissionPolicies beside them, for the commands that judge offline.

import { compilePolicies, type PolicySet, requireMatches, type Settings } from '../../engine/policy/index.js';
import { compileVaps, type VapSet } from '../../engine/vap/index.js';
import { InputError, isObject, type KubeObject, type KubeVersion } from '../../model/index.js';
import type { Document } from '../files/index.js';
import { classify } from './classify.js';
import { documentsIn, holdsNoPolicy, pathsOf, readEach } from './policies.js';

export interface LoadedPolicies {
  /** The documents of StatusPolicies, gates and overrides. */
  policies: Document[];
  vaps: VapSet;
}

/**
 * Reads built-in names, files and folders. Each must hold a policy, a ValidatingAdmissionPolicy, a binding, or an
 * object that one of those reads; if not, the error's `file` is its path.
 */
export function readPolicyInputs(
  namesOrPaths: readonly string[],
  kubeVersion: KubeVersion | undefined,
): LoadedPolicies {
  const paths = pathsOf(namesOrPaths);
  const documentsUnder = readEach(paths, documentsIn);
  const documents = documentsUnder();
  const vaps = compileVaps(documents, { kubeVersion });
  const isUsed = (document: Document): boolean =>
    ['policy', 'vap'].includes(classify(document)) || (isObject(document.value) && vaps.reads(document.value));
  for (const path of paths) {
    if (documentsUnder(path).some(isUsed)) continue;
    const { reason, file } = holdsNoPolicy(path);
    throw new InputError(`${reason}, and no ValidatingAdmissionPolicy`, file);
  }
  return { policies: documents.filter((document) => classify(document) === 'policy'), vaps };
}

/** Like `loadPolicySet`, with the ValidatingAdmissionPolicies and their params at the same paths. */
export function loadPipeline(
  namesOrPaths: readonly string[],
  settings: Settings = {},
  more: readonly KubeObject[] = [],
): { policies: PolicySet; vaps: VapSet } {
  const { policies, vaps } = readPolicyInputs(namesOrPaths, settings.kubeVersion as KubeVersion | undefined);
  const given = more.map((value, at) => ({ value, file: `<source ${at}>` }));
  return { policies: requireMatches(compilePolicies([...policies, ...given], settings)), vaps };
}
