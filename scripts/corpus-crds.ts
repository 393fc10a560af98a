import { findFiles, readText } from '../src/sources/files/index.js';
import { sharedPath } from './shared.js';

/** The files of the corpus that hold a CRD. */
export function corpusCrdFiles(): string[] {
  return findFiles([sharedPath('corpus')]).filter((file) => /^kind: CustomResourceDefinition$/m.test(readText(file)));
}
