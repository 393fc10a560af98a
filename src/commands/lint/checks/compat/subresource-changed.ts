import { acceptsNoLess, isValueKeyword, meetsKeywords } from '../../../../engine/analysis/index.js';
import type { CrdVersion } from '../../../../engine/crd/index.js';
import type { Schema } from '../../../../engine/schema/index.js';
import { fieldOf, sameJson, valueAt } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { differingKeys, meaningOf, newRules, RULES } from '../../compat/harmless.js';
import { keptAt } from '../../compat/members.js';
import type { CrdPair } from '../../compat/pair.js';
import { mayHoldInvalid } from '../../compat/shifts.js';
import { defaultsIn } from '../../compat/storage.js';
import { named } from '../../wording.js';

const REPLICAS: Schema = { type: 'integer', minimum: 0, maximum: 2 ** 31 - 1 };
/** What the server asks of each field that a scale subresource names, on every write and with no ratcheting. */
const SCALE_FIELDS = {
  specReplicasPath: REPLICAS,
  statusReplicasPath: REPLICAS,
  labelSelectorPath: { type: 'string' } as Schema,
} as const;

function presence(base: CrdVersion, next: CrdVersion, which: 'status' | 'scale'): Report[] {
  const [had, has] = [base, next].map(({ definition }) => definition.subresources?.[which] !== undefined);
  if (had === has || (has && which === 'scale')) return [];
  const message = `${next.version} ${has ? 'now has a' : 'no longer has the'} ${which} subresource`;
  const notes = [has ? 'a write to the main resource no longer changes status' : `a write to /${which} gets 404`];
  return [{ message, keys: [...next.keys, 'subresources', which], span: 'key', notes, identity: `${which} ${has}` }];
}

function scaleField(crds: CrdPair, base: CrdVersion, next: CrdVersion, key: keyof typeof SCALE_FIELDS): Report[] {
  const [before, after] = [base, next].map(({ definition }) => definition.subresources?.scale?.[key]);
  const keys = [...next.keys, 'subresources', 'scale', key];
  if (!next.definition.subresources?.scale) return [];
  if (before && before !== after) {
    const message = `the ${key} of ${next.version} changed from ${before} to ${after ?? 'nothing'}`;
    return [{ message, keys, identity: `${key} ${before} ${after}`, notes: ['/scale now stands for another field'] }];
  }
  if (!after) return [];
  const [path, needs] = [after.slice(1).split('.'), SCALE_FIELDS[key]];
  const [was, is] = [base, next].map(({ root }) => keptAt(root.schema, path));
  const { type, ...keywords } = needs;
  const breaks = (value: unknown): boolean => !meetsKeywords(value, needs);
  const way = path.map((_, depth) => keptAt(next.root.schema, path.slice(0, depth)));
  const defaults = defaultsIn(next.root.schema).flatMap(({ path: at, value }) =>
    sameJson(at, path.slice(0, at.length)) ? [valueAt(value, path.slice(at.length))] : [],
  );
  const isPlain =
    way.every((one) => !one || one.type === 'object') &&
    (!is || (is.type === type && !is.nullable)) &&
    !defaults.some((value) => value !== undefined && breaks(value));
  // The base checked the field too. If it then pruned it, a write to /scale now meets the field's own schema.
  if (
    before &&
    (sameJson(was, is) || (was && was.nullable === is?.nullable) || (isPlain && key !== 'specReplicasPath'))
  )
    return [];
  const isWithin = (['minimum', 'maximum'] as const).every((side) => !was || acceptsNoLess(side, was, needs));
  if (!before && isPlain && isWithin && !mayHoldInvalid(crds, base)) return [];
  const what = type === 'string' ? 'a string' : 'an integer from 0 to 2147483647';
  const target = { version: next.version, path, expressions: ['self in [-1, 2147483648]'], needsWitness: true };
  return [
    {
      message: `the scale subresource of ${next.version} now needs ${named(path)} to be ${what}`,
      keys,
      path: path.join('.'),
      identity: `${key} ${after}`,
      probe: { ...target, breaks, ...(isPlain && !before && { keywords, always: true }) },
      help: ['give the field that type and those limits first'],
    },
  ];
}

/** What `next` asks of an object's own keys and values that `base` did not, by keyword. */
function newDemands(base: Schema, next: Schema): [keyword: string, demand: unknown][] {
  const lists: Record<string, string[] | undefined> = {
    required: next.required?.filter((name) => !base.required?.includes(name)),
    [RULES]: newRules(base, next).map(meaningOf),
  };
  return differingKeys(base, next).flatMap((keyword): [string, unknown][] => {
    if (keyword in lists) return lists[keyword]?.length ? [[keyword, lists[keyword]]] : [];
    return isValueKeyword(keyword) && !acceptsNoLess(keyword, base, next) ? [[keyword, fieldOf(next, keyword)]] : [];
  });
}

/**
 * A write to /scale sets its field and makes the objects above it, and the server validates that with no pruning and no
 * defaults. Every other check takes both for granted, so where either matters, what they pass is not known to be safe.
 */
function scaleWrites(base: CrdVersion, next: CrdVersion): Report[] {
  const path = next.replicasPath;
  if (!path || !sameJson(base.replicasPath, path)) return [];
  const way = path.map((step, depth) => {
    const [was = {}, is = {}] = [base, next].map(({ root }) => keptAt(root.schema, path.slice(0, depth)));
    return { step, was, is, at: path.slice(0, depth) };
  });
  const isUndeclared = [base, next].some(({ root }) => !keptAt(root.schema, path));
  const lacksDefaults = way.some(({ step, was, is }, depth) => {
    const above = way[depth - 1];
    const mayBeMade = above && !above.was.required?.includes(above.step) && was.default === undefined;
    const wasTaken = (was.required ?? []).every((name) => name === step);
    const members = [was, is].flatMap(({ properties = {} }) => Object.entries(properties));
    return mayBeMade && wasTaken && members.some(([name, one]) => name !== step && one.default !== undefined);
  });
  if (!isUndeclared && !lacksDefaults) return [];
  const why = isUndeclared
    ? `/scale sets ${named(path)}, which is not in the schema, and the object is validated before that is pruned`
    : `where an object above ${named(path)} is absent, /scale makes it, and it is validated without its defaults`;
  return way.flatMap(({ was, is, at }) =>
    newDemands(was, is).map(([keyword, demand]) => ({
      message: `a write to /scale of ${next.version} may be refused by the changed ${keyword} of ${named(at)}`,
      keys: [...next.keys, 'subresources', 'scale', 'specReplicasPath'],
      path: at.join('.'),
      identity: `scale ${at.join('.')} ${keyword}`,
      change: demand,
      severity: 'warning',
      isUnknown: true,
      notes: [why],
      help: ['try a write to /scale on a cluster that has the new CRD'],
    })),
  );
}

export const subresourceChanged: LintCheck = {
  code: 'compat/subresource-changed',
  severity: 'error',
  summary: 'A subresource is gone, status became one, or scale names other fields',
  details: 'A new scale subresource makes the server refuse every write whose replicas are negative or past 32 bits.',
  base: 'spec: {versions: [{subresources: {status: {}}}]}',
  bad: 'spec: {versions: [{subresources: {}}]}',
  good: 'spec: {versions: [{subresources: {status: {}}}]}',
  versionChanged: (base, next, crds) => [
    ...(['status', 'scale'] as const).flatMap((which) => presence(base, next, which)),
    ...(['specReplicasPath', 'statusReplicasPath', 'labelSelectorPath'] as const).flatMap((key) =>
      scaleField(crds, base, next, key),
    ),
    ...scaleWrites(base, next),
  ],
};
