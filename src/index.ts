/// <reference types="node" preserve="true" />

import { parseObjects as parseInput } from './sources/files/index.js';

export { type Finding, lintCrd, type Witness } from './commands/lint/index.js';
export type { CheckResult } from './engine/admission/index.js';
export { CelError, evaluate } from './engine/cel/index.js';
export {
  type Admission,
  type Cause,
  type Crd,
  CrdError,
  type CrdOptions,
  compileCrd,
} from './engine/crd/index.js';
export type { Action, ExemptionUse, Settings, Violation } from './engine/policy/index.js';
export { loadPolicies, type Policies, type ReviewRequest } from './library/policies.js';
export { DiagnosticError as PolicyError, InputError, type KubeObject, type Problem } from './model/index.js';
export type { PolicySource } from './sources/load/index.js';

/** The objects in a YAML or JSON text, read as kubectl reads them. An integer past 2^53 is a bigint. */
export const parseObjects = (text: string): Record<string, unknown>[] => parseInput(text);
