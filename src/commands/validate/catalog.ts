// The CRDs of a run. Each is parsed and compiled only when a manifest of its kind is met.

import { type Crd, type CrdOptions, crdKindOf, isCrd } from '../../engine/crd/index.js';
import {
  fieldOf,
  type GroupKind,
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

interface CrdEntry extends Pick<CrdOptions, 'verify'> {
  part: TextPart;
  documents?: Document[];
}

export class CrdCatalog {
  private readonly entries: CrdEntry[] = [];
  /** By `Kind.group`. An Error is why the kind's CRD cannot be used. */
  private readonly compiled = new Map<string, { crd: Crd; document: Document } | Error | undefined>();
  private readonly asked = new Set<string>();

  constructor(
    private readonly kubeVersion: KubeVersion | undefined,
    private readonly warn: (message: string) => void,
  ) {}

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  /** Of two CRDs for one kind, the later counts. */
  add(part: TextPart, verify: CrdOptions['verify']): void {
    this.entries.push({ part, verify });
  }

  /** Throws if the kind has a CRD that cannot be read, or that the server would refuse. */
  find(kind: GroupKind): Crd | undefined {
    const key = qualifiedKind(kind);
    if (!this.compiled.has(key)) this.keep(key, () => this.fromFiles(kind));
    const found = this.compiled.get(key);
    if (found instanceof Error) throw found;
    return found?.crd;
  }

  /** Throws the error that gives each fault of the kind's CRD its line, if it has any. */
  verify(kind: GroupKind): void {
    const found = this.compiled.get(qualifiedKind(kind));
    if (found && !(found instanceof Error)) this.keep(qualifiedKind(kind), () => [found.document, 'all']);
    this.find(kind);
  }

  /** Whether a cluster is yet to be asked for this kind's CRD. */
  lacks(kind: GroupKind): boolean {
    if (isBuiltIn(kind) || this.asked.has(qualifiedKind(kind))) return false;
    this.asked.add(qualifiedKind(kind));
    return this.crdsNaming(kind.group, kind.kind).every((crd) => crd.kind !== kind.kind);
  }

  async fetch(kind: GroupKind, connecting: Promise<Cluster>): Promise<void> {
    try {
      const [cluster, { readCrdOf }] = await Promise.all([connecting, import('../../sources/cluster/index.js')]);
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

  private fromFiles(kind: GroupKind): [Document, CrdOptions['verify']] | undefined {
    const all = this.crdsNaming(kind.group, kind.kind).filter((crd) => crd.kind === kind.kind);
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
