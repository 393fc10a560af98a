// A list that was saved from the API with a `limit` may be only one page of what is stored.
import { stringAt } from '../../model/index.js';
import type { Document } from './documents.js';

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
