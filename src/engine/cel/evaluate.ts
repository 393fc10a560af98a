// One expression, compiled and run in one call, with JavaScript values in and out.

import type { KubeVersion, Position } from '../../model/index.js';
import { compile } from './compile.js';
import type { Variable } from './plan/frame.js';
import { positionIn } from './syntax/issues.js';
import { DYN } from './types.js';
import { fitsInt } from './values/arithmetic.js';
import { BuiltMap } from './values/map.js';
import { Boxed, Bytes, Failure, narrow, type Value } from './values/model.js';
import { toPlain } from './values/plain.js';
import { Timestamp } from './values/time.js';

export class CelError extends Error {
  override readonly name = 'CelError';

  constructor(
    message: string,
    readonly phase: 'compile' | 'runtime',
    /** For a compile error: each mistake, with its line and column. */
    readonly issues: readonly (Position & { message: string; offset: number })[] = [],
  ) {
    super(message);
  }
}

const MAX_DEPTH = 1000;

function fromPlain(data: unknown, name: string, depth = 0): Value {
  const unfit = (problem: string): CelError => new CelError(`variable '${name}' holds ${problem}`, 'runtime');
  const inner = (member: unknown): Value => fromPlain(member, name, depth + 1);
  if (depth > MAX_DEPTH) throw unfit(`a cycle, or data nested more than ${MAX_DEPTH} deep`);
  if (data === null || data === undefined) return null;
  if (typeof data === 'string' || typeof data === 'boolean' || typeof data === 'number' || data instanceof Boxed)
    return data;
  if (typeof data === 'bigint') {
    if (!fitsInt(data)) throw unfit(`${data}, which does not fit in 64 bits`);
    return narrow(data);
  }
  if (typeof data !== 'object') throw unfit(`a ${typeof data}`);
  if (Array.isArray(data)) return data.map(inner);
  if (data instanceof Uint8Array) return new Bytes(Buffer.from(data));
  if (data instanceof Date) {
    if (Number.isNaN(data.getTime())) throw unfit('an invalid date');
    return Timestamp.fromMillis(data.getTime());
  }
  if (data instanceof Map)
    return [...data].reduce((map, [key, value]) => map.set(inner(key), inner(value)), new BuiltMap());
  return Object.fromEntries(
    Object.entries(data).flatMap(([key, value]) => (value === undefined ? [] : [[key, inner(value)]])),
  );
}

/**
 * Evaluates an expression as a CRD rule would be, with each variable typed `dyn`.
 * An integer beyond 2^53 comes back as a bigint.
 */
export function evaluate(
  expression: string,
  variables: Readonly<Record<string, unknown>> = {},
  options: { kubeVersion?: KubeVersion } = {},
): unknown {
  if (typeof expression !== 'string') throw new CelError('the expression must be a string', 'compile');
  const declared = Object.entries(variables).map(([name, data]): [string, Variable<undefined>] => {
    const value = fromPlain(data, name);
    return [name, { type: DYN, read: () => value }];
  });
  const compiled = compile(expression, { variables: Object.fromEntries(declared), kubeVersion: options.kubeVersion });
  if (!compiled.ok) {
    const issues = compiled.issues.map(({ message, offset }) => ({
      message,
      offset,
      ...positionIn(expression, offset),
    }));
    throw new CelError(compiled.message, 'compile', issues);
  }
  const result = compiled.program.run(undefined);
  if (result instanceof Failure) throw new CelError(result.message, 'runtime');
  return toPlain(result);
}
