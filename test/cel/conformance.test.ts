import { describe, expect, test } from 'vitest';
import { parseDuration } from '../../src/engine/cel/go/duration.js';
import {
  Bytes,
  children,
  compile,
  DYN,
  double,
  Failure,
  macroOf,
  parse,
  presenceTestOf,
  print,
  typeName,
  Uint,
} from '../../src/engine/cel/index.js';
import { findIn, itemsOf, keysOf } from '../../src/engine/cel/values/collections.js';
import { BuiltMap } from '../../src/engine/cel/values/map.js';
import { floatOf, narrow, TypeValue, typeNameOf } from '../../src/engine/cel/values/model.js';
import { toPlain } from '../../src/engine/cel/values/plain.js';
import { Duration, Timestamp } from '../../src/engine/cel/values/time.js';
import { CASES, departure, notInKubernetes } from '../support/conformance.js';

function fromProto(proto) {
  const [[kind, held]] = Object.entries(proto);
  const readers = {
    int64Value: () => narrow(BigInt(held)),
    uint64Value: () => new Uint(BigInt(held)),
    doubleValue: () => double(Number(held)),
    bytesValue: () => new Bytes(Buffer.from(held, 'base64')),
    typeValue: () => new TypeValue(held),
    nullValue: () => null,
    listValue: () => (held.values ?? []).map(fromProto),
    mapValue: () =>
      (held.entries ?? []).reduce((map, { key, value }) => map.set(fromProto(key), fromProto(value)), new BuiltMap()),
    objectValue: () =>
      held['@type'].endsWith('Duration') ? new Duration(parseDuration(held.value)) : Timestamp.parse(held.value),
  };
  return readers[kind] ? readers[kind]() : held;
}

/** A form in which 1, 1u and 1.0 differ, and the order of a map's entries does not. */
function exact(value) {
  const type = typeNameOf(value);
  if (type === 'list') return itemsOf(value).map(exact);
  if (type === 'map') return new Map(keysOf(value).map((key) => [String(exact(key)), exact(findIn(value, key))]));
  return [type, type === 'double' ? floatOf(value) : toPlain(value)];
}

const dyn = (node) => ({ kind: 'call', name: 'dyn', target: undefined, args: [node] });
const isMacro = (node) => node.kind === 'call' && (macroOf(node, true) || presenceTestOf(node));

/**
 * Kubernetes always checks types, wants the members of a literal to be of one type, and folds constants. With `dyn()`
 * around every operand and each constant read from a list, a case written for a laxer CEL still tests the evaluator.
 */
function loosen(node) {
  for (const child of children(node)) {
    loosen(child);
    if (isMacro(node) || child.kind === 'ident') continue;
    const operand = { ...child };
    const list = { kind: 'list', items: [{ value: operand }] };
    const hidden = { kind: 'index', operand: list, index: { kind: 'literal', value: 0 } };
    for (const key of Object.keys(child)) delete child[key];
    Object.assign(child, dyn(operand.kind === 'literal' ? hidden : operand));
  }
  return node;
}

function prepare({ expr, bindings = {}, typeEnv = [] }) {
  const names = [...Object.keys(bindings), ...typeEnv.map(({ name }) => name)];
  const variables = Object.fromEntries(
    names.map((name) => [name, { type: DYN, read: () => fromProto(bindings[name].value) }]),
  );
  const strict = compile(expr, { variables });
  return { strict, compiled: strict.ok ? strict : compile(print(loosen(parse(expr).ast)), { variables }) };
}

function nameOf({ primitive, listType, mapType, abstractType, dyn }) {
  if (primitive) return primitive.toLowerCase().replace('64', '');
  if (listType) return `list(${nameOf(listType.elemType)})`;
  if (mapType) return `map(${nameOf(mapType.keyType)}, ${nameOf(mapType.valueType)})`;
  if (abstractType) return `${abstractType.name}(${abstractType.parameterTypes.map(nameOf).join(', ')})`;
  return dyn ? 'dyn' : 'null';
}

const reasonToSkip = (entry) => notInKubernetes(entry) ?? departure(entry);

describe('CEL conformance', () => {
  for (const entry of CASES) {
    test(entry.id, ({ skip }) => {
      skip(reasonToSkip(entry) !== undefined, reasonToSkip(entry));
      const { expr, evalError, checkOnly, value, typedResult } = entry;
      const { strict, compiled } = prepare(entry);
      if (typedResult) expect(typeName(strict.program.type), expr).toBe(nameOf(typedResult.deducedType));
      if (checkOnly) return expect(strict.ok, expr).toBe(true);
      // These name what does not exist, such as a function with one argument too many.
      if (evalError && !compiled.ok) return expect(['undeclared', 'no-overload']).toContain(compiled.issues[0].code);
      const result = compiled.program.run(undefined);
      if (evalError) return expect(result, expr).toBeInstanceOf(Failure);
      expect(result instanceof Failure ? result.message : exact(result), expr).toEqual(
        exact(fromProto(value ?? typedResult?.result ?? { boolValue: true })),
      );
    });
  }

  test('the cases that do not compile as written are these and no others', async () => {
    const lines = CASES.filter((entry) => !reasonToSkip(entry)).flatMap((entry) => {
      const { strict, compiled } = prepare(entry);
      return strict.ok
        ? []
        : `${entry.id}: ${strict.issues[0].code}, ${compiled.ok ? 'run with dyn()' : 'never run'}\n`;
    });
    await expect(lines.join('')).toMatchFileSnapshot('conformance-refused.txt');
  });
});
