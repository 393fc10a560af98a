/** Real CRDs nest some 40 levels deep. At this depth, recursive code still has stack to spare. */
export const MAX_DEPTH = 500;

/** How many values the aliases of one file may add, where 100 characters of a string count as one more. */
export const MAX_ALIAS_VALUES = 500_000;

export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep, which is the limit`;
