export { compileBinding, compileVap, EXPORT_ANNOTATIONS } from './compile/compile.js';
export { compileVaps, VapSet } from './compile/set.js';
export { reviewVaps } from './evaluate/dispatch.js';
export { coversResource } from './evaluate/match.js';
export { isNamespace, NAMESPACE, ObjectStore, withNamespaceDefaults } from './evaluate/objects.js';
export { RBAC_BINDINGS, RBAC_GROUP } from './evaluate/rbac.js';
export { runSelected } from './evaluate/selected.js';
export { isBindingDocument, isVapDocument } from './format/read.js';
export type * from './types.js';
