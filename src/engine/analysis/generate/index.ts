export { fitsBounds } from './constraints.js';
export { type GeneratedWrite, searchCrd } from './crd-search.js';
export { searchExamples } from './example-search.js';
export { fieldsRead, type Guide } from './hints.js';
export { largestValue } from './largest.js';
export { Random } from './random.js';
export { shrink } from './shrink.js';
export { placesOf } from './tree.js';
export { ValueGenerator } from './values.js';
