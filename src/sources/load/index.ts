export { API_GROUP, classify, isNamedAsSuite, SUITE_KIND } from './classify.js';
export {
  builtInModelsFor,
  compileCrdDocument,
  crdsDefining,
  crdsIn,
  findCrd,
  paramCrdsIn,
  requireFit,
} from './crds.js';
export { readTypedObjects, typedObjectOf, whyUnreadAsContext } from './objects.js';
export { type LoadedPolicies, loadPipeline, readPolicyInputs } from './pipeline.js';
export {
  builtinNames,
  isInBuiltin,
  loadPolicySet,
  PolicyFiles,
  type PolicySource,
  readPolicyDocuments,
} from './policies.js';
