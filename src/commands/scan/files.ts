// The objects in files: what `kubectl get -o yaml` prints, and the folders of `oc adm must-gather`.

import { type CompiledPolicy, describeNearMiss } from '../../engine/policy/index.js';
import {
  type ContextStore,
  describeAmbiguousContext,
  describeNamesakes,
  NewestCopies,
} from '../../engine/store/index.js';
import {
  coversGroupKind,
  fieldOf,
  InputError,
  inScope,
  isObject,
  type KubeObject,
  kindOf,
  type ObjectScope,
  stringAt,
} from '../../model/index.js';
import {
  type Document,
  findFiles,
  isManifestOrGzipped,
  isTemplate,
  ListPages,
  StreamedFile,
  savedFailure,
  type TextPart,
} from '../../sources/files/index.js';
import { whyUnreadAsContext } from '../../sources/load/index.js';
import { judgeObject } from './judges.js';
import type { JudgedObject, ObjectJudge, ObjectSource, ScanNotes } from './types.js';

interface ObjectDocument extends Document {
  value: KubeObject;
}

const NOT_AN_OBJECT = 'expected an object with an apiVersion and a kind, or a whole List';

/** Matches any text that may hold one of these kinds, however it is spelt. */
function mentionOf(kinds: readonly { kind: string }[]): RegExp {
  const names = kinds.map(({ kind }) => (kind === '*' ? '' : kind.replace(/\W/g, '.')));
  return new RegExp(`kind\\b.{0,40}(?:${names.join('|')})`, 'is');
}

/** How a file of objects starts, or what is left of that. */
const MANIFEST_START = /^(?:---\s+|\{\s*")?apiV/;

/** Whether a file names a kind, or may have done so before it was cut in the middle of a line or filled with zeros. */
function mayHold(file: StreamedFile, mention: RegExp): boolean {
  let [first, last]: (string | undefined)[] = [];
  for (const { text } of file.parts()) {
    if (mention.test(text) || text.includes('\0')) return true;
    first ??= text.trim() === '' ? undefined : text;
    last = text;
  }
  return MANIFEST_START.test(first ?? '') && !last?.endsWith('\n') && !isTemplate(last ?? '');
}

export class FileSource implements ObjectSource {
  /** With whether each was named, rather than found in a folder. */
  private readonly files: Map<StreamedFile, boolean>;

  constructor(
    paths: readonly string[],
    private readonly scope: ObjectScope,
    private readonly policies: readonly CompiledPolicy[],
    private readonly notes: ScanNotes,
  ) {
    this.files = new Map(
      findFiles(paths, isManifestOrGzipped).map((path) => [new StreamedFile(path), paths.includes(path)]),
    );
    if (this.files.size === 0) throw new Error(`${paths.join(', ')}: found no .yaml, .yml or .json file`);
  }

  /** Files that show no object of a kind do not say that there is none. */
  async readContext(store: ContextStore, given?: readonly KubeObject[]): Promise<void> {
    const newest = new NewestCopies<KubeObject | undefined>();
    for (const document of store.selectors.length > 0 ? this.objectsOf(store.selectors) : []) {
      const { value } = document;
      const unread = whyUnreadAsContext(value, store.selectors);
      if (unread) this.noteUnread(new InputError(unread, document.file, document.locate([])));
      store.markListed(value);
      if (store.wants(value))
        newest.add(value, store.selectors.some(({ selects }) => selects(value)) ? value : undefined);
    }
    for (const ties of newest.values()) for (const object of ties) if (object) store.set(object);
    for (const object of newest.namesakes(given).map((all) => all.find(Boolean)))
      if (object) this.notes.markIncomplete(describeAmbiguousContext(object));
  }

  *judgeAll(judges: readonly ObjectJudge[]): Generator<JudgedObject[]> {
    const kinds = judges.flatMap((judge) => judge.kinds);
    const newest = new NewestCopies<JudgedObject | undefined>();
    for (const document of this.objectsOf(kinds)) {
      this.notes.found();
      const { value } = document;
      const judged = this.judgeDocument(document, judges);
      // A newer copy that is out of scope replaces an older one too.
      if (!judged && !kinds.some((kind) => coversGroupKind(kind, kindOf(value)))) continue;
      // Manifests that were never stored have no version, so none is a copy of another.
      if (this.files.size > 1 || fieldOf(value.metadata, 'resourceVersion') !== undefined) newest.add(value, judged);
      else if (judged) yield [judged];
    }
    for (const broken of newest.namesakes().map((all) => all.find((one) => one?.violations.length)))
      if (broken) this.notes.warn(`${describeNamesakes(broken.object)}; each is judged`);
    for (const ties of newest.values()) {
      // With no version to tell them apart, a copy that breaks a rule is not hidden by one that does not.
      const judged = ties.find((one) => one?.violations.length) ?? ties.find(Boolean);
      if (judged) yield [judged];
    }
  }

  private judgeDocument(
    { value, file, locate }: ObjectDocument,
    judges: readonly ObjectJudge[],
  ): JudgedObject | undefined {
    if (!inScope(this.scope, value)) return void this.notes.outOfScope('left-out-by-user');
    const judged = judgeObject(judges, value, this.notes);
    const misspelt = !judged && describeNearMiss(this.policies, value);
    if (misspelt) this.notes.markIncomplete(new InputError(misspelt, file, locate([])).message);
    if (!judged?.violations.length) return judged;
    const { line } = locate([]);
    return { ...judged, violations: judged.violations.map((violation) => ({ ...violation, file, line })) };
  }

  /** A folder may hold anything, so a file there is parsed only if it may hold one of these kinds. */
  private *objectsOf(kinds: readonly { kind: string }[]): Generator<ObjectDocument> {
    const mention = mentionOf(kinds);
    const pages = new ListPages(kinds);
    for (const [file, isNamed] of this.files) {
      try {
        if (isNamed || mayHold(file, mention))
          for (const part of file.parts({ isDump: true, onList: (list) => pages.note(list) }))
            yield* this.objectsIn(part, isNamed);
      } catch (error) {
        this.noteUnread(error);
      }
    }
    for (const cause of pages.unfinished()) this.notes.markIncomplete(cause);
  }

  private objectsIn(part: TextPart, isNamed: boolean): ObjectDocument[] {
    try {
      const documents = part.documents();
      const stray = documents.find((document) => !isTyped(document) && (isNamed || looksCut(document.value)));
      if (stray) this.noteUnread(new InputError(NOT_AN_OBJECT, stray.file, stray.locate([])));
      for (const failure of documents.map(savedFailure)) if (failure) this.noteUnread(failure);
      return documents.filter(isTyped);
    } catch (error) {
      this.noteUnread(error);
      return [];
    }
  }

  private noteUnread(error: unknown): void {
    if (!(error instanceof InputError)) throw error;
    this.notes.markIncomplete(error.message);
  }
}

function isTyped(document: Document): document is ObjectDocument {
  return Boolean(stringAt(document.value, 'apiVersion') && stringAt(document.value, 'kind'));
}

/** kubectl writes a List's `kind` after its items. */
function looksCut(value: unknown): boolean {
  if (typeof value === 'string') return MANIFEST_START.test(value);
  return isObject(value) && ('apiVersion' in value || ('kind' in value && 'metadata' in value));
}
