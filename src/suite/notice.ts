import { InputError } from '../input/index.js';
import { PolicyError } from '../policy/index.js';
import type { Notice } from './types.js';

/** An error as a notice. One that names no place is blamed on the file that was being read. */
export function noticeOf(error: unknown, file: string): Notice {
  if (error instanceof InputError) return { file: error.file, line: error.line, message: error.message };
  const message = error instanceof Error ? error.message : String(error);
  const first = error instanceof PolicyError ? error.problems[0] : undefined;
  return first?.file ? { file: first.file, line: first.line, message } : { file, message: `${file}: ${message}` };
}
