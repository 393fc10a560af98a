// Searches for an update that a VAP's validation refuses, and allows once it is split in two: unset a field, then set it.
import { type GeneratedWrite, withValueAt } from '../../engine/analysis/index.js';
import { escapeName } from '../../engine/cel/index.js';
import { bypassHoles, fieldsOf, readsOld, withSchema } from '../../engine/rule/index.js';
import { TEXTS } from '../../engine/schema/index.js';
import { distinctBy, EACH, isObject, type JsonObject, type KeyPath, pathText, valueAt } from '../../model/index.js';
import { type AdmissionRule, admitted, searchAdmitted } from './admission-rules.js';
import type { Report } from './check.js';
import type { VapContext } from './vaps.js';
import { aboutClause, named, ruleName } from './wording.js';
import { admissionWitness } from './writes.js';

const SEARCH_EFFORT = 300;
/** All of the metadata that a writer can remove and set at will. */
const FREE_METADATA = { labels: TEXTS, annotations: TEXTS };

/** A validation has no place of its own, so it is taken for a transition rule on each field that it reads. */
function holesOf(rule: AdmissionRule, peers: readonly AdmissionRule[]): { path: KeyPath; holes: KeyPath[] }[] {
  const others = peers.filter((other) => other !== rule && other.target === rule.target);
  const fields = fieldsOf(rule, true).filter(({ whole, path }) => whole || path.includes(EACH));
  const paths = fields.map(({ path }) => (path.includes(EACH) ? path.slice(0, path.indexOf(EACH)) : path));
  return distinctBy(paths, pathText).map((path) => {
    const placed = withSchema({ ...rule, keyPath: path, needsOld: true }, rule.schema);
    const holes = bypassHoles(placed, () => others);
    return { path, holes: holes.filter(([top, name = '']) => top !== 'metadata' || name in FREE_METADATA) };
  });
}

/** The update that changes only `hole` as `write` does, if the validation refuses that and allows the detour. */
function escaped(rule: AdmissionRule, hole: KeyPath, write: GeneratedWrite): GeneratedWrite | undefined {
  const update = (oldObject: JsonObject | undefined, value: unknown): GeneratedWrite | undefined => {
    if (!oldObject || !isObject(valueAt(oldObject, hole.slice(0, -1)))) return undefined;
    const object = withValueAt(oldObject, hole, value);
    return rule.target?.withCompiled?.((crd) => admitted(crd, { ...write, object, oldObject }));
  };
  const [before, after] = [write.oldObject, write.object].map((side) => valueAt(side, hole));
  const direct = before === undefined || after === undefined ? undefined : update(write.oldObject, after);
  const verdict = direct && rule.trial(direct);
  if (!verdict || verdict.passes || verdict.errors.length > 0) return undefined;
  const unset = update(write.oldObject, undefined);
  const trials = [unset, update(unset?.object, after)].map((step) => step && rule.trial(step));
  return trials.every((trial) => trial?.passes && trial.onlyErrors) ? direct : undefined;
}

function describe(rule: AdmissionRule, hole: KeyPath, write: GeneratedWrite): Report {
  const steps = hole.map(String).map((name) => (escapeName(name) === name ? `.?${name}` : `[?'${name}']`));
  const has = `${steps.join('')}.hasValue()`;
  return {
    message: `${ruleName(rule)} can be escaped by removing ${named(hole)} and setting it again`,
    ...aboutClause(rule),
    path: pathText(hole),
    witness: admissionWitness(write),
    witnessShows: `it refuses this update, and allows it after one that removes ${named(hole)}`,
    help: [`add this validation: oldObject == null || !oldObject${has} || object${has}`],
  };
}

export function vapBypasses({ rules, peers }: VapContext): Report[] {
  const judged = rules.filter((rule) => readsOld(rule) && rule.target?.withCompiled && rule.target.model.served);
  const reports = judged.flatMap((rule) =>
    holesOf(rule, peers).flatMap(({ path, holes }) => {
      const search = { path, metadata: FREE_METADATA, effort: SEARCH_EFFORT };
      for (const hole of holes.toReversed()) {
        const found = searchAdmitted(rule, search, (seen) => escaped(rule, hole, seen) !== undefined);
        const write = found && escaped(rule, hole, found);
        if (write) return describe(rule, hole, write);
      }
      return [];
    }),
  );
  // The kinds and versions of one VAP need the same fix.
  return distinctBy(reports, ({ keys, path }) => `${pathText(keys)} ${path}`);
}
