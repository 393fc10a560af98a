import { findFiles, readHead } from '../files/index.js';

/** Rotation puts a number or a date after `.log`. */
const LOG_NAME = /\.(?:log(?:[.-][\w.-]*)?|jsonl?|ndjson|ya?ml|gz)$/i;
const LOG_START = /"(?:auditID|AuditId|protoPayload|logEvents)": ?["{[]|"type": ?"(?:ADDED|MODIFIED)"/;
const DOCUMENT_NAME = /\.(?:md|html?)$/i;

/** A cloud's export may have any name, or none with an extension. Throws if the file cannot be opened. */
function startsAsLog(path: string): boolean {
  const head = readHead(path);
  const text = head.toString('latin1').replace(/[\\\0]/g, '');
  return LOG_START.test(text) || (head[0] === 0x1f && head[1] === 0x8b);
}

/** The files named, and the logs and streams in the folders named. */
export function findLogs(paths: readonly string[]): string[] {
  const files = findFiles(paths, () => true).filter(
    (file) => paths.includes(file) || (!DOCUMENT_NAME.test(file) && startsAsLog(file)) || LOG_NAME.test(file),
  );
  if (files.length === 0) throw new Error(`${paths.join(', ')}: found no .log, .json, .jsonl, .yaml or .gz file`);
  return files;
}
