export {
  type AdmissionOutcome,
  type AdmitOptions,
  type AdmitRequest,
  admit,
  type CheckResult,
  ONLY_GATES,
  type Pipeline,
} from './admit.js';
export { admittedForms } from './built-in/admitted.js';
export { checkBuiltIn, checkBuiltInMetadata } from './built-in/check.js';
export { isMutationDocument, mutatingPolicyFor, mutationMatchers } from './mutations.js';
export { isNamespaced, registryOf } from './served-kind.js';
export { defaultSubresource, isJudgedOnMain } from './subresource.js';
export { impersonated } from './user.js';
export { describeParamsNotFound, vapCause, vapsCover } from './vap-stage.js';
