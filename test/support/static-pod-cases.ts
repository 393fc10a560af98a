import { sharedPath } from '../../scripts/shared.js';
import { readObjects } from '../../src/sources/files/index.js';

/** The labels know only five rules, and have each of them deny. */
export const AS_LABELLED = ['--action', 'latest-available-monotonic=deny'];
const ABANDONED = ['superseded-target-promoted', 'reorder-hides-jump', 'stale-erases-target'];
const WARNED = {
  'current-within-latest': ['latest-unset'],
  'target-above-current': ['target-and-current-together', 'lower-target-set', 'negative-target'],
};

/** The labelled writes, with `target-not-abandoned` added to those that break it, and the rules that warn in `warned`. */
export const STATIC_POD_CASES = readObjects(sharedPath('corpus/static-pod.jsonl')).map((row) => ({
  ...row,
  ...(ABANDONED.includes(row.id) && { allowed: false, rules: [...row.rules, 'target-not-abandoned'].sort() }),
  warned: Object.keys(WARNED).filter((rule) => WARNED[rule].includes(row.id)),
}));
