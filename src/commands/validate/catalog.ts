// The CRDs of a run. Each is parsed and compiled only when a manifest of its kind is met.

import { type Crd, type CrdOptions, crdKindOf, isCrd } from '../../engine/crd/index.js';
import {
  apiVersionOf,
  fieldOf,
  type GroupKind,
  type GroupVersionKind,
  isBuiltIn,
  type KubeVersion,
  qualifiedKind,
  sameJson,
  stringifyJson,
  suggest,
} from '../../model/index.js';
import type { Cluster } from '../../sources/cluster/index.js';
import { type Document, parseDocuments, type TextPart } from '../../sources/files/index.js';
import { compileCrdDocument } from '../../sources/load/index.js';

const CRD_KIND = /kind["']?\s*:\s*["']?CustomResourceDefinition/;

export function mayHoldCrd({ text }: TextPart): boolean {
  return CRD_KIND.test(text);
}

const keyOf = (kind: GroupVersionKind): string => `${qualifiedKind(kind)}/${kind.version}`;

interface CrdEntry extends Pick<CrdOptions, 'verify'> {
  part: TextPart;
  documents?: Document[];
}

export class CrdCatalog {
  private readonly entries: CrdEntry[] = [];
  /** By `Kind.group`. An Error is why the kind's CRD cannot be used. */
  private readonly compiled = new Map<string, { crd: Crd; document: Document } | Error | undefined>();
  private readonly asked = new Set<string>();
  /** What the cluster said of each kind and version that no file defines. */
  private readonly served = new Map<string, boolean>();

  constructor(
    private readonly kubeVersion: KubeVersion | undefined,
    private readonly warn: (message: string) => void,
    /** More CRDs, which are looked for only when a kind has none. */
    private fallback?: () => TextPart[],
  ) {}

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  /** Of two CRDs for one kind, the later counts. */
  add(part: TextPart, verify: CrdOptions['verify']): void {
    this.entries.push({ part, verify });
  }

  /** Throws if the kind has a CRD that cannot be read, or that the server would refuse. */
  readonly find = (kind: GroupKind): Crd | undefined => {
    const key = qualifiedKind(kind);
    if (!this.compiled.has(key)) this.keep(key, () => this.fromFiles(kind));
    const found = this.compiled.get(key);
    if (found instanceof Error) throw found;
    return found?.crd;
  };

  /** Throws the error that gives each fault of the kind's CRD its line, if it has any. */
  verify(kind: GroupKind): void {
    const found = this.compiled.get(qualifiedKind(kind));
    if (found && !(found instanceof Error)) this.keep(qualifiedKind(kind), () => [found.document, 'all']);
    this.find(kind);
  }

  /** Undefined unless a cluster was asked. */
  isServed(kind: GroupVersionKind): boolean | undefined {
    return this.served.get(keyOf(kind));
  }

  /** Whether a cluster is yet to be asked about this kind. */
  lacks(kind: GroupVersionKind): boolean {
    if (this.asked.has(keyOf(kind))) return false;
    this.asked.add(keyOf(kind));
    return this.definitionsOf(kind).length === 0;
  }

  async fetch(kind: GroupVersionKind, connecting: Promise<Cluster>): Promise<void> {
    try {
      const cluster = await connecting;
      const { ignoreNotFound, readCrdOf } = await import('../../sources/cluster/index.js');
      const resource = await cluster.kinds.resourceOf(kind).catch(ignoreNotFound);
      this.served.set(keyOf(kind), resource?.apiVersion === apiVersionOf(kind));
      if (isBuiltIn(kind) || this.compiled.get(qualifiedKind(kind))) return;
      const crd = await readCrdOf(cluster, kind);
      const [document] = crd ? parseDocuments(stringifyJson(crd), `${cluster.server} ${crd.metadata.name}`) : [];
      this.keep(qualifiedKind(kind), () => document && [document, 'reached']);
    } catch (error) {
      const hint = this.isEmpty ? ', as none was given with --crd' : '';
      this.compiled.set(
        qualifiedKind(kind),
        new Error(`cannot read CRDs from the cluster${hint}: ${(error as Error).message}`),
      );
    }
  }

  /** A near miss among the kinds of the same group, as ` (did you mean "X"?)`. */
  hint({ group, kind }: GroupKind): string {
    return suggest(
      kind,
      this.crdsNaming(group).map((crd) => crd.kind),
    );
  }

  private keep(key: string, read: () => [Document, CrdOptions['verify']] | undefined): void {
    try {
      const [document, verify] = read() ?? [];
      const { kubeVersion } = this;
      this.compiled.set(key, document && { document, crd: compileCrdDocument(document, { kubeVersion, verify }) });
    } catch (error) {
      this.compiled.set(key, error as Error);
    }
  }

  /** The CRDs of a group, among the parts whose text has these words. */
  private crdsNaming(group: string, word = ''): (CrdEntry & { kind: string; document: Document })[] {
    const entries =
      group === '' ? [] : this.entries.filter(({ part }) => part.text.includes(group) && part.text.includes(word));
    return entries.flatMap((entry) => {
      entry.documents ??= entry.part.documents().filter(({ value }) => isCrd(value));
      return entry.documents.flatMap((document) => {
        const defined = crdKindOf(document.value);
        return defined.group === group ? { ...entry, document, kind: defined.kind } : [];
      });
    });
  }

  private definitionsOf(kind: GroupKind): (CrdEntry & { document: Document })[] {
    const found = this.crdsNaming(kind.group, kind.kind).filter((crd) => crd.kind === kind.kind);
    if (found.length > 0 || isBuiltIn(kind) || !this.fallback) return found;
    this.entries.unshift(...this.fallback().map((part) => ({ part, verify: 'reached' as const })));
    this.fallback = undefined;
    return this.definitionsOf(kind);
  }

  private fromFiles(kind: GroupKind): [Document, CrdOptions['verify']] | undefined {
    const all = this.definitionsOf(kind);
    const last = all.pop();
    if (last === undefined) return undefined;
    const other = all.find(
      ({ document }) => !sameJson(fieldOf(document.value, 'spec'), fieldOf(last.document.value, 'spec')),
    );
    if (other)
      this.warn(`${qualifiedKind(kind)} has differing CRDs: ${last.document.file} is used, not ${other.document.file}`);
    return [last.document, last.verify];
  }
}
