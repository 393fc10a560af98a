/** The commands that run on each edit. Loading the other commands' code would take a sixth of a short run. */
export const OWN_BUNDLES: readonly string[] = ['lint', 'test', 'validate'];
