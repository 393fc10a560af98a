// Tells suites from the other files in a folder, and which format each is in.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { fieldOf, InputError, isObject } from '../../model/index.js';
import { type Document, displayName, findFiles, readDocuments, readText } from '../../sources/files/index.js';
import { API_GROUP, classify, isNamedAsSuite, SUITE_KIND } from '../../sources/load/index.js';
import { isInSuiteFolder, MANIFESTS } from './openshift/variants.js';

export interface CandidateFile {
  file: string;
  /** Whether the user named it, so that it must be a suite. */
  named: boolean;
}

export interface FoundSuite {
  format: 'statusgate' | 'openshift';
  document: Document;
}

const DECLARES_SUITE = new RegExp(`kind["']?\\s*:\\s*["']?${SUITE_KIND}`);

export function candidatesIn(paths: readonly string[]): CandidateFile[] {
  return findFiles(paths)
    .map((file) => ({ file, named: paths.includes(file) && (file === '-' || !statSync(file).isDirectory()) }))
    .filter(({ file, named }) => named || basename(dirname(file)) !== MANIFESTS);
}

function namesCrd({ value }: Document): boolean {
  return isObject(value) && Object.keys(value).some((key) => key.toLowerCase() === 'crdname');
}

/** The suites in one file. Throws if the file is meant as a suite but cannot be read as one. */
export function suitesIn({ file, named }: CandidateFile): FoundSuite[] {
  const placed = file !== '-' && isInSuiteFolder(file);
  let meant = named || placed || isNamedAsSuite(file);
  let documents: Document[];
  try {
    if (!meant) {
      const text = readText(file);
      meant = DECLARES_SUITE.test(text);
      if (!meant && !text.includes(`${API_GROUP}/`) && !/^crdName:/m.test(text)) return [];
    }
    documents = readDocuments(file);
  } catch (error) {
    // Such as a chart's template, which is not YAML until it is rendered.
    if (meant || !existsSync(file)) throw error;
    return [];
  }
  const found = documents.flatMap((document): FoundSuite[] => {
    if (classify(document) === 'suite') return [{ format: 'statusgate', document }];
    const suite = placed || (namesCrd(document) && (named || fieldOf(document.value, 'tests') !== undefined));
    if (suite && !named && !placed && basename(dirname(file)) === 'tests')
      throw new InputError('upstream never runs a suite that lies directly in tests/; move it to a folder there', file);
    return suite ? [{ format: 'openshift', document }] : [];
  });
  // What follows a stray `---` is the rest of a suite.
  const isRest = (one: Document): boolean =>
    fieldOf(one.value, 'kind') === undefined && !found.some(({ document }) => document === one);
  const rest = found.length > 0 && documents.find(isRest);
  if (rest)
    throw new InputError(
      'is no part of a suite, so it would not run; remove the "---" above it',
      rest.file,
      rest.locate([]),
    );
  if (found.length > 0 || !(named || (meant && documents.length === 0))) return found;
  const hint = documents.some((document) => classify(document) === 'policy')
    ? '; name the folder that holds its suites'
    : '';
  throw new InputError(`holds no ${SUITE_KIND} and no openshift/api suite${hint}`, displayName(file));
}
