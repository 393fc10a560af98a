// What was saved from the API may be less than is stored: one page of a list, or a refusal in its place.
import { InputError, stringAt } from '../../model/index.js';
import type { Document } from './documents.js';

export function savedFailure({ value, file, locate }: Document): InputError | undefined {
  if (stringAt(value, 'kind') !== 'Status' || stringAt(value, 'status') !== 'Failure') return undefined;
  return new InputError(`holds the API server's refusal, not objects: ${stringAt(value, 'message')}`, file, locate([]));
}

export class ListPages {
  /** The pages of one list have the same type and resourceVersion. Each has the file of a page that says there is more. */
  private readonly continued = new Map<string, string>();
  private readonly ended = new Set<string>();

  constructor(private readonly wanted: readonly { kind: string }[]) {}

  note({ value, file }: Document): void {
    const listKind = stringAt(value, 'kind');
    if (listKind !== 'List' && !this.wanted.some(({ kind }) => kind === '*' || `${kind}List` === listKind)) return;
    const key = [stringAt(value, 'apiVersion'), listKind, stringAt(value, 'metadata', 'resourceVersion')].join('/');
    if (stringAt(value, 'metadata', 'continue')) this.continued.set(key, file);
    else this.ended.add(key);
  }

  /** A message for each list whose last page was not read. */
  unfinished(): string[] {
    return [...this.continued]
      .filter(([key]) => !this.ended.has(key))
      .map(([, file]) => `${file}: the list has more pages, as its metadata.continue says, and the last is missing`);
  }
}
