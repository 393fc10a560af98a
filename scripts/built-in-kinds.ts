// Writes the table of built-in kinds from running API servers: their discovery, their /openapi/v3, and dry runs.
// Usage: tsx scripts/built-in-kinds.ts FOLDER..., where each folder holds the kube-apiserver of one release, newest first.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { BuiltInTable, NameRule, Schema, TableField } from '../src/engine/schema/index.js';
import { BUILT_IN_GROUPS } from '../src/model/index.js';
import { ControlPlane } from './control-plane.js';
import { findProgram } from './programs.js';

/** Some kinds are served only behind these. Other gates stay as they are, since they change what a server refuses. */
const GATES = [
  'ClusterTrustBundle',
  'CoordinatedLeaderElection',
  'DynamicResourceAllocation',
  'MutatingAdmissionPolicy',
  'PodCertificateRequest',
];

/** The Go types that decode themselves. A CRD's schema is the one type that contains itself. */
const LEAVES: Record<string, string> = {
  Quantity: 'quantity',
  IntOrString: 'int-or-string',
  Time: 'date-time',
  MicroTime: 'date-time',
  JSONSchemaProps: 'any',
};

const NAME_RULES: [string, NameRule][] = [
  ['DNS-1035', 'dns1035Label'],
  ['RFC 1123 label', 'dns1123Label'],
  ['RFC 1123 subdomain', 'dns1123Subdomain'],
];

type Components = Record<string, Schema & { 'x-kubernetes-group-version-kind'?: { kind: string; version: string }[] }>;
type ServerCause = { field?: string; reason?: string; message?: string };
type Discovered = { name: string; kind: string; namespaced: boolean; verbs: string[]; shortNames?: string[] };

/** A place in an object: its path as the server writes it, and a way to make an object that has a value there. */
interface Place {
  path: string;
  holding(value: unknown): unknown;
}

/** Gives each distinct struct one name. A Go type has several if it differs by release or by where it stands. */
class Structs {
  readonly byName: BuiltInTable['types'] = {};
  private readonly names = new Map<string, string>();

  add(goName: string, fields: Record<string, TableField | string>): string {
    const key = goName + JSON.stringify(fields);
    let name = this.names.get(key);
    for (let count = 1; name === undefined; count++) {
      const candidate = count === 1 ? goName : `${goName}.${count}`;
      if (!(candidate in this.byName)) name = candidate;
    }
    this.names.set(key, name);
    this.byName[name] = fields;
    return name;
  }
}

/**
 * Reads one kind. A server does not hold an object to its published schema: it takes some objects that lack a
 * `required` field, or have a value outside an `enum`. So each such keyword is tried, in each place where it stands.
 */
class KindReader {
  constructor(
    private readonly components: Components,
    private readonly structs: Structs,
    private readonly create: (object: unknown) => Promise<ServerCause[]>,
  ) {}

  private resolve(written: Schema): { schema: Schema; goName: string } {
    const name = (written.$ref ?? written.allOf?.[0]?.$ref)?.split('/').at(-1);
    return { schema: name ? (this.components[name] ?? {}) : written, goName: name?.split('.').at(-1) ?? '' };
  }

  /** A value of the right type, with the fields that the schema requires. */
  private sample(written: Schema): unknown {
    const { schema, goName } = this.resolve(written);
    const leaf = LEAVES[goName];
    if (leaf) return leaf === 'date-time' ? '2020-01-01T00:00:00.000000Z' : leaf === 'any' ? {} : 1;
    if (schema.items) return [this.sample(schema.items)];
    if (schema.type === 'string') return schema.enum?.find(Boolean) ?? 'aaaa';
    if (schema.type === 'boolean') return true;
    if (schema.type !== 'object') return 1;
    return Object.fromEntries(schema.required?.map((key) => [key, this.sample(schema.properties?.[key] ?? {})]) ?? []);
  }

  /** Whether the server has a complaint about `bad` that it does not have about `good`. */
  private async refuses({ path, holding }: Place, bad: unknown, good: unknown): Promise<boolean> {
    const causes = await this.create(holding(bad));
    const isInside = ({ field = '' }: ServerCause): boolean => `${field}.`.startsWith(`${path}.`);
    if (bad === undefined && causes.some(isInside)) return true;
    const textOf = ({ field, reason }: ServerCause): string => `${field} ${reason}`;
    const anyway = (await this.create(holding(good))).map(textOf);
    return causes.some((cause) => !anyway.includes(textOf(cause)));
  }

  /** With no `place`, nothing is tried. */
  async field(written: Schema, place: Place | undefined): Promise<TableField> {
    const { schema, goName } = this.resolve(written);
    const leaf = LEAVES[goName];
    if (leaf) return { type: leaf };
    const inner = (step: string, wrap: (value: unknown) => unknown): Place | undefined =>
      place && { path: place.path + step, holding: (value) => place.holding(wrap(value)) };
    if (schema.items) {
      const item = await this.field(
        schema.items,
        inner('[0]', (value) => [value]),
      );
      return { ...item, type: `[]${item.type}`, keys: written['x-kubernetes-list-map-keys'] };
    }
    if (typeof schema.additionalProperties === 'object') {
      const member = await this.field(
        schema.additionalProperties,
        inner('[a]', (a) => ({ a })),
      );
      return { ...member, type: `{}${member.type}` };
    }
    if (schema.properties) return { type: await this.struct(goName, schema, place) };
    if (schema.type === undefined || schema.type === 'object') return { type: 'any' };
    const type = ['int32', 'int64', 'byte'].find((format) => format === schema.format) ?? schema.type;
    if (!schema.enum) return { type };
    const closed = place && (await this.refuses(place, 'Unheard', this.sample(schema)));
    return { type, enum: schema.enum as string[], closed: closed || undefined };
  }

  async struct(goName: string, schema: Schema, place: Place | undefined): Promise<string> {
    const siblings = this.sample(schema) as object;
    const entries = Object.entries(schema.properties ?? {});
    const fields = entries.map(async ([key, written]): Promise<TableField> => {
      // A create drops the status, and metadata has checks of its own.
      const inner: Place | undefined =
        place && key !== 'metadata' && key !== 'status'
          ? {
              path: place.path ? `${place.path}.${key}` : key,
              holding: (value) => place.holding({ ...siblings, [key]: value }),
            }
          : undefined;
      const required =
        inner && schema.required?.includes(key) && (await this.refuses(inner, undefined, this.sample(written)));
      return { ...(await this.field(written, inner)), required: required || undefined, default: written.default };
    });
    const shortened = (await Promise.all(fields)).map((field) =>
      Object.values(field).filter((value) => value !== undefined).length === 1 ? field.type : field,
    );
    return this.structs.add(goName, Object.fromEntries(entries.map(([key], at) => [key, shortened[at] ?? 'any'])));
  }
}

async function get<T>(plane: ControlPlane, path: string): Promise<T> {
  const { ok, body, text } = await plane.api('GET', path);
  if (!ok) throw new Error(`${path}: ${text}`);
  return body as T;
}

/** Dry runs, one at a time, so that the server sheds none and the structs are numbered alike in every run. */
function dryRunner(plane: ControlPlane, path: string, head: object): (fields: unknown) => Promise<ServerCause[]> {
  let last: Promise<ServerCause[]> = Promise.resolve([]);
  return (fields) => {
    last = last.then(async () => {
      const { ok, status, body } = await plane.api('POST', `${path}?dryRun=All`, { ...head, ...(fields as object) });
      return ok
        ? []
        : ((body as { details?: { causes?: ServerCause[] } }).details?.causes ?? [{ reason: `${status}` }]);
    });
    return last;
  };
}

/** Adds the kinds that one server has to the table. */
async function readServer(plane: ControlPlane, table: BuiltInTable, structs: Structs): Promise<void> {
  const { major, minor } = await get<{ major: string; minor: string }>(plane, '/version');
  const release = `${major}.${Number.parseInt(minor, 10)}`;
  table.releases.push(release);
  // Without it, a Pod is refused before it is validated.
  await plane.api('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  type Group = { name: string; versions: { groupVersion: string }[] };
  const groups = (await get<{ groups: Group[] }>(plane, '/apis')).groups.filter(({ name }) =>
    BUILT_IN_GROUPS.has(name),
  );
  for (const apiVersion of ['v1', ...groups.flatMap(({ versions }) => versions.map((one) => one.groupVersion))]) {
    const prefix = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const { resources } = await get<{ resources: Discovered[] }>(plane, prefix);
    const { schemas } = (await get<{ components: { schemas: Components } }>(plane, `/openapi/v3${prefix}`)).components;
    for (const { name: plural, shortNames, kind, namespaced, verbs } of resources) {
      if (plural.includes('/')) continue;
      const schema = Object.values(schemas).find((one) =>
        one['x-kubernetes-group-version-kind']?.some((it) => it.kind === kind && prefix.endsWith(`/${it.version}`)),
      );
      if (!schema) throw new Error(`${release} publishes no schema for ${kind} of ${apiVersion}`);
      const path = `${prefix}${namespaced ? '/namespaces/default' : ''}/${plural}`;
      const create = dryRunner(plane, path, { apiVersion, kind, metadata: { name: 'probe' } });
      const stored = verbs.includes('create') && verbs.includes('list');
      const root: Place | undefined = stored ? { path: '', holding: (value) => value } : undefined;
      const type = await new KindReader(schemas, structs, create).struct(kind, schema, root);
      const onName = stored ? await create({ metadata: { name: 'Probe' } }) : [];
      const complaint = onName.find(({ field }) => field === 'metadata.name')?.message ?? '';
      const names = NAME_RULES.find(([words]) => complaint.includes(words))?.[1] ?? (stored ? 'pathSegment' : 'none');
      const hasStatus = resources.some(({ name }) => name === `${plural}/status`);
      const key = `${apiVersion}/${kind}`;
      const readOnly = !verbs.includes('create') || undefined;
      table.kinds[key] ??= { plural, shortNames, namespaced, hasStatus, readOnly, releases: {} };
      table.kinds[key].releases[release] = [type, names];
    }
  }
}

function render({ releases, kinds, types }: BuiltInTable): string {
  const lines = (record: object): string =>
    Object.entries(record)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, value]) => `"${key}":${JSON.stringify(value)}`)
      .join(',\n');
  return `// Generated by scripts/built-in-kinds.ts. Do not edit.
// It is one string in a function, so that a run that needs no built-in kind does not pay to parse it.
export const tableText = (): string => \`{"releases":${JSON.stringify(releases)},"kinds":{
${lines(kinds)}
},"types":{
${lines(types)}
}}\`;
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const folders = process.argv.slice(2);
  if (folders.length === 0) throw new Error('give the folder of each kube-apiserver, newest first');
  const structs = new Structs();
  const table: BuiltInTable = { releases: [], kinds: {}, types: structs.byName };
  for (const assets of folders) {
    const help = execFileSync(findProgram('kube-apiserver', assets), ['--help'], { encoding: 'utf8' });
    const gates = GATES.filter((gate) => help.includes(`${gate}=true|false`)).map((gate) => `${gate}=true`);
    const flags = (): string[] => ['--runtime-config=api/all=true', `--feature-gates=${gates.join(',')}`];
    const plane = await ControlPlane.start({ assets, flags });
    await readServer(plane, table, structs).finally(() => plane.stop());
    writeFileSync(new URL('../src/engine/schema/built-in-table.ts', import.meta.url), render(table));
    console.log(`read ${table.releases.at(-1)}`);
  }
}
