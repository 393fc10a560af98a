// The custom kinds whose schema has no status. An object of one cannot show that it is ready, and need not.
import { isCrd, isWholeCrd, readCrd } from '../../engine/crd/index.js';
import type { CompiledPolicy } from '../../engine/policy/index.js';
import { type Schema, schemasOfKinds } from '../../engine/schema/index.js';
import {
  apiVersionOf,
  distinctBy,
  type GroupVersionKind,
  isBuiltIn,
  type KubeObject,
  kindOf,
} from '../../model/index.js';
import { ApiError, type Cluster, readCatalog, readSchemaDocument } from '../../sources/cluster/index.js';

function nameOf(kind: GroupVersionKind): string {
  return `${apiVersionOf(kind)}/${kind.kind}`;
}

function hasNoStatus(root: Schema): boolean {
  return !root.properties?.status && !root['x-kubernetes-preserve-unknown-fields'];
}

/** By the CRDs among these objects. */
export function definedWithoutStatus(objects: readonly KubeObject[]): string[] {
  return objects
    .filter((object) => isCrd(object) && isWholeCrd(object))
    .flatMap((value) => readCrd(value).versions)
    .filter(({ root }) => root.schema.properties && hasNoStatus(root.schema))
    .map(nameOf);
}

/** By a server's OpenAPI documents. It asks only about the kind of an object that has no status. */
export class ServedWithoutStatus {
  readonly kinds: string[] = [];
  private readonly known = new Set<string>();
  private readonly isRead: boolean;

  constructor(
    private readonly cluster: Cluster,
    gates: readonly CompiledPolicy[],
  ) {
    this.isRead = gates.some(({ rules }) =>
      rules.some(({ when, condition }) => [when, condition].some((one) => one?.reads.has('kindsWithoutStatus'))),
    );
  }

  unknownAmong(objects: readonly KubeObject[]): GroupVersionKind[] {
    const kinds = this.isRead ? objects.filter(({ status }) => status === undefined).map(kindOf) : [];
    const unknown = kinds.filter((kind) => !isBuiltIn(kind) && !this.known.has(nameOf(kind)));
    return distinctBy(unknown, nameOf);
  }

  /** A schema that cannot be had, as just after its CRD was made, is asked for again the next time. */
  async learn(objects: readonly KubeObject[], limits: { signal: AbortSignal }): Promise<void> {
    const unknown = this.unknownAmong(objects);
    if (unknown.length === 0) return;
    try {
      const { kinds } = await readCatalog(this.cluster, limits);
      for (const kind of unknown) {
        const url = kinds.find((served) => nameOf(served) === nameOf(kind))?.schemaUrl;
        if (!url) continue;
        const text = new TextDecoder().decode(await readSchemaDocument(this.cluster, url, limits));
        const [root] = schemasOfKinds(JSON.parse(text), [kind]);
        if (!root) continue;
        this.known.add(nameOf(kind));
        if (hasNoStatus(root)) this.kinds.push(nameOf(kind));
      }
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
    }
  }
}
