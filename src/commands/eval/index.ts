// `statusgate eval`: one expression, run as a policy's rule is.
import {
  compile,
  DUPLICATES,
  DYN,
  Failure,
  Meter,
  TIMESTAMP,
  Timestamp,
  toPlain,
  typeName,
  typeNameOf,
  type Value,
  type Variable,
} from '../../engine/cel/index.js';
import { isObject, type KubeVersion } from '../../model/index.js';

export interface EvalInput {
  self?: unknown;
  oldSelf?: unknown;
  now: number;
  kubeVersion?: KubeVersion;
}

export interface EvalResult {
  value: unknown;
  type: string;
  /** In the API server's units. */
  cost: number;
}

/** An expression reads a variable for which no value was given. */
export class UnsetVariable extends Error {
  constructor(readonly variable: 'self' | 'oldSelf') {
    super(`the expression reads ${variable}, which has no value`);
  }
}

export function evalExpression(source: string, input: EvalInput): EvalResult {
  const variables: Record<string, Variable<EvalInput>> = {
    self: { type: DYN, read: ({ self }) => self as Value },
    oldSelf: { type: DYN, read: ({ oldSelf }) => oldSelf as Value },
    now: { type: TIMESTAMP, read: ({ now }) => Timestamp.fromMillis(now) },
  };
  const { kubeVersion } = input;
  const compiled = compile(source, { variables, kubeVersion, schemaless: true, functions: [DUPLICATES] });
  if (!compiled.ok) throw new Error(compiled.message);
  const { program } = compiled;
  for (const name of ['self', 'oldSelf'] as const) {
    if (program.uses.has(name) && input[name] === undefined) throw new UnsetVariable(name);
  }
  const meter = new Meter();
  const value = program.run(input, meter);
  if (value instanceof Failure) throw new Error(`the expression ends in an error: ${value.message}`);
  const type = program.type === DYN ? typeNameOf(value) : typeName(program.type);
  return { value: toJson(toPlain(value)), type, cost: meter.cost };
}

/** JSON has no infinity and no NaN, so those become their names. */
function toJson(value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (Array.isArray(value)) return value.map(toJson);
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toJson(item)])) : value;
}
