import { budgetDoubt } from '../../../../engine/analysis/index.js';
import type { CrdVersion } from '../../../../engine/crd/index.js';
import { propertySchema, SchemaNode } from '../../../../engine/schema/index.js';
import { canonicalJson, sameJson } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { isUndeclared, keptAt } from '../../compat/members.js';
import { type CrdPair, fieldReport, type SchemaPair } from '../../compat/pair.js';
import { mayHoldInvalid, type Shift } from '../../compat/shifts.js';
import { defaultsIn, storageDefaults } from '../../compat/storage.js';
import { compiledOnUse } from '../../writes.js';

const notes = ['a manifest that leaves the field out now means something else'];

function describe(before: unknown, after: unknown): string {
  const [was, is] = [before, after].map(canonicalJson);
  if (before === undefined) return `has a new default, ${is}`;
  return after === undefined ? `lost its default, ${was}` : `changed its default from ${was} to ${is}`;
}

/** An object that keeps unknown keys loses no field with its declaration, but it does lose the defaults. */
function undeclared(pair: SchemaPair): Report[] {
  return pair.members().flatMap(({ step, from, to }) => {
    const becameValue = propertySchema(pair.base, step) && !propertySchema(pair.next, step);
    // The default of a map's values only replaces a null.
    const isLost = ({ path, value }: { path: readonly unknown[]; value: unknown }): boolean =>
      isUndeclared(to) || (path.length === 0 && sameJson(value, to?.default));
    return (isUndeclared(to) || (to && becameValue) ? defaultsIn(from) : [])
      .filter(isLost)
      .map(({ path, value }) => pair.report([], describe(value, undefined), { notes }, [...pair.path, step, ...path]));
  });
}

function fromStorage(base: CrdVersion, next: CrdVersion, crds: CrdPair): Report[] {
  return (base.definition.storage && next.definition.storage ? [] : storageDefaults(crds)).flatMap((change) => {
    const { path, keys, before, after } = change;
    const [was, is] = [base, next].map(({ root }) => keptAt(root.schema, path));
    // The version's own default comes first.
    if (!was || !is || was.default !== undefined || is.default !== undefined) return [];
    const what = `${describe(before, after)}, in the storage version`;
    return {
      ...fieldReport(next.version, path, keys, what),
      versions: [next.version],
      notes: ["every object gets the storage version's defaults when it is read"],
      help: ['give the storage version the defaults that it had'],
    };
  });
}

/** The server checks a default by itself, but not once the defaults inside it are filled in, nor against its own old value. */
function takesOwnDefault({ schema }: Shift, { root }: CrdVersion): boolean {
  const openAPIV3Schema = { type: 'object', properties: { value: schema } };
  const spec = {
    group: 'example.com',
    scope: 'Cluster',
    names: { kind: 'Default', plural: 'defaults' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
  };
  const object = { apiVersion: 'example.com/v1', kind: 'Default', metadata: { name: 'default' } };
  const withCompiled = compiledOnUse({ metadata: { name: 'defaults.example.com' }, spec }, root.origin.kubeVersion);
  return (
    withCompiled((crd) => crd.admit({ object }).allowed && crd.admit({ object, oldObject: object }).allowed) ?? false
  );
}

function doubtAbout(shift: Shift, base: CrdVersion, next: CrdVersion, crds: CrdPair): string | undefined {
  const hasRules = SchemaNode.of(shift.schema).leadsToRules;
  if (shift.kind === 'filled')
    return takesOwnDefault(shift, next)
      ? (hasRules && budgetDoubt(base, next)) || undefined
      : 'with the defaults inside it filled in, the default does not meet its own schema and rules';
  if (shift.kind === 'stored' && hasRules) return 'its rules may now run on a value that the request did not have';
  return shift.kind !== 'typed' && mayHoldInvalid(crds, base)
    ? 'an update may no longer count as leaving it unchanged, and ratcheting is all that lets in what another version stored'
    : undefined;
}

function shifted(shift: Shift, base: CrdVersion, next: CrdVersion, crds: CrdPair): Report[] {
  const doubt = doubtAbout(shift, base, next, crds);
  if (!doubt) return [];
  const { path, what, schema } = shift;
  const { version, root } = next;
  const node = path.reduce((above, step) => above.member(String(step)) ?? above.items ?? above, root);
  const target = { version, path: path.slice(0, -1), expressions: ['oldSelf'], needsWitness: true };
  return [
    {
      ...fieldReport(version, path, node.keys, what),
      change: defaultsIn(schema),
      notes: [doubt],
      probe: { ...target, breaks: () => true, faultAt: path },
    },
  ];
}

export const defaultChanged: LintCheck = {
  code: 'compat/default-changed',
  severity: 'error',
  summary: 'A default is new, different or gone',
  details: `A default of the storage version counts for every version that has the field. A new field may have a default, if that
meets the field's own schema and rules.`,
  base: '{type: integer, default: 1}',
  bad: '{type: integer, default: 3}',
  good: '{type: integer, default: 1, description: Most users want 3.}',
  schemaChanged: (pair) => [
    ...(pair.doubts.includes('default')
      ? [pair.report(['default'], describe(pair.base.default, pair.next.default), { notes })]
      : []),
    ...undeclared(pair),
  ],
  versionChanged: (base, next, crds, shifts) => [
    ...fromStorage(base, next, crds),
    ...shifts.flatMap((shift) => shifted(shift, base, next, crds)),
  ],
};
