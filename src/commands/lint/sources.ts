// Reads what is to be linted, and the base to hold it against.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { isCrd } from '../../engine/crd/index.js';
import { InputError, type Ledger } from '../../model/index.js';
import {
  type Document,
  displayName,
  findFiles,
  GitRevision,
  isManifest,
  isTemplate,
  parseDocuments,
  readDocuments,
  readText,
} from '../../sources/files/index.js';
import { isWithin } from './config.js';
import { nameOf } from './diagnostic.js';
import { withoutPatches } from './kustomize.js';
import type { Base } from './run.js';

/** A text with none of these holds nothing that lint looks at. */
const LINTED = /CustomResourceDefinition|statusgate\.dev|argoproj\.io|ValidatingAdmissionPolicy|\bJob\b/;
const PASSED_OVER = /(?:^|[\\/])(?:\.[^\\/.]|node_modules[\\/])/;

function crdNames(documents: readonly Document[]): Set<string> {
  return new Set(documents.filter(({ value }) => isCrd(value)).map(nameOf));
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

function* readFiles(
  paths: readonly string[],
  exclude: readonly string[],
  ledger: Ledger,
  anyFiles: boolean,
): Generator<Document> {
  for (const file of findFiles(paths)) {
    if (file !== '-' && isWithin(file, exclude)) continue;
    try {
      const documents = readDocuments(file);
      // The command before the pipe may have failed. With no other path, the run has nothing to lint anyway.
      if (file === '-' && documents.length === 0 && paths.length > 1 && !anyFiles)
        ledger.markIncomplete(`${displayName(file)}: holds no document`);
      yield* documents;
    } catch (error) {
      // A pipe cannot be read again, nor can a link to nothing.
      if (!(error instanceof InputError) || file === '-' || !statSync(file, { throwIfNoEntry: false })?.isFile())
        throw error;
      if (!anyFiles && (error.line === undefined || paths.includes(file))) throw error;
      const text = readText(file);
      const unrelated = anyFiles ? !LINTED.test(text) : /\.json$/i.test(file) && !text.includes('"kind"');
      const template = isTemplate(text);
      if (!template && !unrelated) throw error;
      const message = template
        ? `${file}: passed over, as it is a template; lint what it renders`
        : `${error.message}; passed over`;
      if (template && LINTED.test(text)) ledger.markIncomplete(`${message}, and add it to lint.exclude`);
      else {
        ledger.found();
        ledger.outOfScope('another-kind');
        ledger.warn(message);
      }
    }
  }
}

/**
 * Reads each file only when its documents are wanted. A folder may hold a chart's templates, or JSON with comments,
 * but a file that is named must be readable. With `anyFiles`, as from pre-commit, the names say nothing of that.
 */
export function readSources(
  paths: readonly string[],
  exclude: readonly string[],
  ledger: Ledger,
  anyFiles = false,
): Iterable<Document> {
  return withoutPatches(readFiles(paths, exclude, ledger, anyFiles));
}

function fromGit(
  ref: string,
  paths: readonly string[],
  current: readonly Document[],
  exclude: readonly string[],
  ledger: Ledger,
): Base {
  const places = paths.filter((path) => path !== '-' && existsSync(path));
  const [first = '.'] = places;
  const revision = GitRevision.open(ref, isFolder(first) ? first : dirname(first));
  const read = (files: readonly string[]): Document[] =>
    revision.read(files.filter((file) => !isWithin(file, exclude))).flatMap(({ file, text }) => {
      try {
        return parseDocuments(text, file);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        if (text.includes('CustomResourceDefinition'))
          ledger.markIncomplete(`in ${ref}, ${error.message}; nothing is compared with it`);
        return [];
      }
    });
  const files = places.flatMap((place) =>
    revision.filesAt(place).filter((file) => {
      const below = resolve(file).slice(resolve(place).length);
      return below === '' || (isManifest(below) && !PASSED_OVER.test(below));
    }),
  );
  const expected = [...withoutPatches(read([...new Set(files)]))];
  // A CRD may have moved, or be coming from standard input.
  const had = crdNames(expected);
  const lacking = new Set([...crdNames(current)].filter((name) => !had.has(name)));
  const elsewhere = revision.filesWith([...lacking]).filter((file) => isManifest(file) && !files.includes(file));
  const moved = [...withoutPatches(read(elsewhere))].filter(
    (document) => isCrd(document.value) && lacking.has(nameOf(document)),
  );
  return { documents: [...expected, ...moved], expected };
}

function fromPath(base: string, paths: readonly string[], exclude: readonly string[], ledger: Ledger): Base {
  const documents = [
    ...readSources([base], isFolder(base) ? exclude.filter((place) => !isWithin(base, [place])) : [], ledger),
  ];
  if (!isFolder(base) || paths.every(isFolder)) return { documents, expected: documents };
  // Of a folder, only the files that are linted by name can have lost a CRD.
  const names = paths.map((path) => basename(path));
  return { documents, expected: documents.filter(({ file }) => names.includes(basename(file))) };
}

/** `base` is a path if there is one by that name, and otherwise a git ref. */
export function readBase(
  base: string,
  paths: readonly string[],
  current: readonly Document[],
  exclude: readonly string[],
  ledger: Ledger,
): Base {
  const read =
    base === '-' || existsSync(base)
      ? fromPath(base, paths, exclude, ledger)
      : fromGit(base, paths, current, exclude, ledger);
  const had = crdNames(read.documents);
  for (const name of crdNames(current))
    if (!had.has(name)) ledger.warn(`${base} has no CRD ${name}, so it is taken to be new`);
  return read;
}
