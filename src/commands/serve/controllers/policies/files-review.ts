// What is wrong with a change to the chart's ConfigMap of policy files.
import { basename } from 'node:path';
import {
  type Action,
  type CompiledPolicy,
  overruledIn,
  type PolicyDocument,
  PolicyStore,
  type SourceReading,
  type StoreInputs,
  typecheckPolicy,
} from '../../../../engine/policy/index.js';
import {
  type Diagnostic,
  formatDiagnostic,
  type GroupVersionKind,
  groupBy,
  isObject,
  sameJson,
} from '../../../../model/index.js';
import { parseDocuments } from '../../../../sources/files/index.js';
import { kindsOf, knownFrom, type PublishedSchemas } from '../schemas/published.js';
import { isMisfit } from './readiness.js';

export type SchemaReading = PublishedSchemas | { error: string };
/** Undefined if they are yet to be read. The review is then made again. */
export type SchemasOf = (kinds: GroupVersionKind[]) => SchemaReading | undefined;

interface FileProblem {
  action: Action;
  message: string;
}

/** The chart's own policies are written for several releases of their kinds, and the user cannot edit them. */
const isBuiltIn = ({ at }: Diagnostic): boolean => at?.source.file?.startsWith('builtin-') === true;

/** Only what a change brings, so that an older mistake never holds up a switch to `warn`. */
function schemaProblems(changed: CompiledPolicy[], earlier: CompiledPolicy[], schemasOf: SchemasOf): FileProblem[] {
  const reading = changed.length > 0 ? schemasOf([...changed, ...earlier].flatMap(kindsOf)) : undefined;
  if (!reading) return [];
  if ('error' in reading)
    return [{ action: 'warn', message: `the files were not checked against the server's schemas: ${reading.error}` }];
  const knownOf = knownFrom(reading);
  const findingsOf = (policy: CompiledPolicy): Diagnostic[] => typecheckPolicy(policy, knownOf(policy));
  const keyOf = ({ args, message }: Diagnostic): string => `${args?.policy}: ${message}`;
  const before = new Set(earlier.flatMap(findingsOf).map(keyOf));
  return changed.flatMap(findingsOf).flatMap((finding): FileProblem | [] => {
    if (before.has(keyOf(finding))) return [];
    const message = formatDiagnostic(finding);
    if (isMisfit(finding)) return { action: isBuiltIn(finding) ? 'warn' : 'deny', message };
    // The kind's CRD may be yet to come.
    return finding.code === 'unknown-kind' && !isBuiltIn(finding) ? { action: 'warn', message } : [];
  });
}

export function reviewFiles(data: unknown, inputs: StoreInputs, schemasOf: SchemasOf | undefined): FileProblem[] {
  const { settings, entries, setAside } = inputs;
  const texts = isObject(data) ? data : {};
  const read = (source: string): SourceReading => {
    const version = String(texts[source]);
    try {
      return { source, version, documents: parseDocuments(version, source) };
    } catch (error) {
      return { source, error: (error as Error).message };
    }
  };
  const store = new PolicyStore(settings);
  store.objects = entries.filter(({ current }) => current.inCluster);
  const good = entries.flatMap(({ lastGood }) => (lastGood && !lastGood.inCluster ? lastGood : []));
  const byFile = groupBy(good, ({ file = '' }) => basename(file));
  store.restore(Object.fromEntries(Array.from(byFile, ([file, all]) => [file, all.map(({ value }) => value)])));
  const groupsBefore = store.groups();
  store.readFiles(Object.keys(texts).sort().map(read));
  const groups = store.groups().filter((group) => group.entries.some(({ current }) => !current.inCluster));
  const resolutions = groups.map((group) => store.resolver.resolve(group));
  const update = store.commit(resolutions);

  // A file that is broken already must not hold up the change of another, such as a switch to `warn`.
  const broken = update.setAside.map(
    ({ source, reason }): FileProblem => ({
      action: setAside.includes(String(texts[source])) ? 'warn' : 'deny',
      message: reason,
    }),
  );
  const isChanged = ({ value, inCluster }: PolicyDocument): boolean =>
    !inCluster && !good.some((before) => sameJson(before.value, value));
  const overruled = resolutions
    .flatMap((one) => one.documents.filter(isChanged).flatMap((changed) => overruledIn(one, changed).diagnostics))
    .map((one): FileProblem => ({ action: 'warn', message: formatDiagnostic(one) }));
  if (!schemasOf || broken.some(({ action }) => action === 'deny')) return [...broken, ...overruled];

  const changed = resolutions.flatMap(({ policy, documents }) => (documents.some(isChanged) && policy) || []);
  const earlier = groupsBefore
    .filter((group) => changed.some(({ name }) => name === group.name))
    .flatMap((group) => store.resolver.resolve(group).policy ?? []);
  return [...broken, ...overruled, ...schemaProblems(changed, earlier, schemasOf)];
}
