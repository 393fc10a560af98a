export { attempt, DamagedInput, displayName, readChunks } from './bytes.js';
export { type Document, objectOf, parseDocuments, parseObjects, parseYaml } from './documents.js';
export {
  findFiles,
  isManifest,
  isManifestOrGzipped,
  isPipe,
  readable,
  readDocuments,
  readHead,
  readObjects,
  readText,
} from './files.js';
export { fingerprint } from './fingerprint.js';
export { GitRevision, repositoryFilesWith } from './git.js';
export { KubectlStream } from './kubectl-stream.js';
export { requireMemoryLeft } from './limits.js';
export { ListPages, savedFailure } from './pages.js';
export { isList } from './parse.js';
export { Splitter, splitParts, type TextPart } from './parts.js';
export { openPrivate } from './private-file.js';
export { type Extent, Spool } from './spool.js';
export { StreamedFile } from './streamed-file.js';
export { isTemplate } from './template.js';
export { stringifyYaml } from './yaml-output.js';
