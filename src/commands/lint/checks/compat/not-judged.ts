import type { CrdModel } from '../../../../engine/crd/index.js';
import {
  canonicalJson,
  distinctBy,
  fieldOf,
  type KeyPath,
  sameJson,
  truncate,
  valueAt,
} from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { versionPairs } from '../../compat/dropped.js';
import { differingKeys, IN_SPEC, IN_VERSION, withoutProse } from '../../compat/harmless.js';
import { EMBEDDED } from '../../compat/members.js';
import type { CrdPair } from '../../compat/pair.js';
import { storageVersions } from '../../compat/storage.js';
import { keysText, named } from '../../wording.js';

const LONGEST_VALUE = 60;
const NO_CHECK = 'no check knows what this does';
const WEBHOOK = 'only the conversion webhook knows what becomes of an object';

/** `keys` lead to a value that is `before` in the base and `after` in the new CRD. */
export function unjudged(keys: KeyPath, name: string, before: unknown, after: unknown, why = NO_CHECK): Report {
  const [was, is] = [before, after].map((value) =>
    value === undefined ? 'nothing' : truncate(canonicalJson(value), LONGEST_VALUE),
  );
  return {
    message: `${name} changed from ${was} to ${is}`,
    keys,
    span: 'key',
    change: [before, after],
    isUnknown: true,
    notes: [why],
    help: ['check by other means that the new CRD accepts and keeps all that the base did'],
  };
}

function otherKeys(keys: KeyPath, before: object, after: object, known: readonly string[], suffix = ''): Report[] {
  return differingKeys(before, after)
    .filter((key) => !known.includes(key))
    .map((key) => unjudged([...keys, key], key + suffix, fieldOf(before, key), fieldOf(after, key)));
}

function names({ base, next }: CrdPair): Report[] {
  const [before, after] = [base, next].map(({ kind, definition }) => ({
    singular: kind.toLowerCase(),
    listKind: `${kind}List`,
    ...definition.spec.names,
  })) as [object, object];
  return base.kind === next.kind ? otherKeys(['spec', 'names'], before, after, ['shortNames', 'categories']) : [];
}

/** A new certificate changes no conversion. */
function converter({ definition }: CrdModel): unknown {
  const { strategy = 'None', webhook } = definition.spec.conversion ?? {};
  return strategy === 'None' ? strategy : (webhook?.clientConfig?.service ?? webhook?.clientConfig?.url ?? strategy);
}

function conversion({ base, next }: CrdPair): Report[] {
  const [before, after] = [base, next].map(converter);
  // Nothing that the base took was converted if it had one version, and that is still the stored one.
  const [only, ...others] = base.versions;
  if (sameJson(before, after) || (others.length === 0 && only?.version === next.storage?.version)) return [];
  return [unjudged(['spec', 'conversion'], 'the conversion', before, after, WEBHOOK)];
}

/** compat/storage-drops-data and compat/default-changed judge the storage version's fields and defaults. */
function storage(crds: CrdPair): Report[] {
  const [before, after] = [crds.base.storage, crds.next.storage];
  if (!before || !after || (before.version === after.version && before.served && after.served)) return [];
  const keys = [...after.keys, 'storage'];
  if (!storageVersions(crds))
    return before.version === after.version
      ? []
      : [unjudged(keys, 'the storage version', before.version, after.version, WEBHOOK)];
  return versionPairs(before, after).flatMap((pair) =>
    ['type', 'nullable', EMBEDDED]
      .filter((keyword) => (keyword === 'type' ? pair.isRetyped : !pair.isRetyped && pair.doubts.includes(keyword)))
      .map((keyword) => {
        const name = `in the storage version, the ${keyword} of ${named(pair.path)}`;
        const [was, is] = [pair.base, pair.next].map((one) => fieldOf(one, keyword));
        const why = 'each object is pruned and checked as it is stored';
        const report = unjudged([...pair.keys, keyword], name, was, is, why);
        // Nothing below a change of type is compared, so this finding stands for all of it.
        return pair.isRetyped ? { ...report, change: [was, withoutProse(pair.next)] } : report;
      }),
  );
}

/** The server that statusgate knows drops these keys, and a later one may not. */
function unknownKeys({ base, next, documents, unknownFields }: CrdPair): Report[] {
  const inOther = (keys: KeyPath, from: CrdModel, to: CrdModel): KeyPath => {
    const name = keys[1] === 'versions' ? from.versions[Number(keys[2])]?.version : undefined;
    const index = to.versions.findIndex(({ version }) => version === name);
    return name === undefined ? keys : keys.with(2, index);
  };
  const places = [...unknownFields.next, ...unknownFields.base.map((keys) => inOther(keys, base, next))];
  return distinctBy(places, keysText).flatMap((keys) => {
    const was = inOther(keys, next, base);
    const [before, after] = [valueAt(documents.base, was), valueAt(documents.next, keys)];
    if (keys[0] !== 'spec' || keys[2] === -1 || was[2] === -1 || sameJson(before, after)) return [];
    const report = unjudged(keys, `the unknown key ${keys.at(-1)}`, before, after);
    return { ...report, identity: keysText(keys.slice(keys[1] === 'versions' ? 3 : 0)) };
  });
}

export const notJudged: LintCheck = {
  code: 'compat/not-judged',
  severity: 'warning',
  summary: 'A difference is not known to be harmless, and no other check judges it',
  details: `Examples are a key that Kubernetes does not have, another conversion webhook, and a new storage version that a webhook
converts to. The exit status is 2 until the change is [accepted](../lint.md#accepting-a-change).`,
  base: 'spec: {names: {singular: widget}}',
  bad: 'spec: {names: {singular: gadget}}',
  good: 'spec: {names: {singular: widget, shortNames: [wd]}}',
  crdChanged: (crds) => [
    ...otherKeys(['spec'], crds.base.definition.spec, crds.next.definition.spec, IN_SPEC),
    ...[names, conversion, storage, unknownKeys].flatMap((find) => find(crds)),
  ],
  versionChanged: (base, next) =>
    otherKeys(next.keys, base.definition, next.definition, IN_VERSION, ` of ${next.version}`),
};
