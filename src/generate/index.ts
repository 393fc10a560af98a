export { type CrdSearch, type GeneratedWrite, searchCrd } from './crd-search.js';
export { type ExampleSearch, searchExamples } from './example-search.js';
export type { Guide } from './hints.js';
export { Random } from './random.js';
export { shrink } from './shrink.js';
export { EACH, isRecord, type Path, pathOf, valueAt } from './tree.js';
