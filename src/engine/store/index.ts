export { ContextStore, type KindPart } from './context.js';
export { describeAmbiguousContext, describeNamesakes, NewestCopies, oneOfEachName } from './copies.js';
