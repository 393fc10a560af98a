export { ContextStore, type KindPart } from './context.js';
export { NewestCopies } from './copies.js';
