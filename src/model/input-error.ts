import type { Position } from './diagnostic.js';

/** Input that cannot be read. The message is `file:line:column: reason`, with the parts that are known. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
  readonly line: number | undefined;
  readonly column: number | undefined;

  constructor(
    readonly reason: string,
    readonly file: string,
    position?: Position,
  ) {
    super(`${file}${position ? `:${position.line}:${position.column}` : ''}: ${reason}`);
    this.line = position?.line;
    this.column = position?.column;
  }
}
