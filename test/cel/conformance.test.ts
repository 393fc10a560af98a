import { describe, expect, test } from 'vitest';
import { parseDuration } from '../../src/cel/go/duration.js';
import { Bytes, children, compile, DYN, double, Failure, parse, print, Uint } from '../../src/cel/index.js';
import { findIn, itemsOf, keysOf } from '../../src/cel/values/collections.js';
import { BuiltMap } from '../../src/cel/values/map.js';
import { floatOf, narrow, TypeValue, typeNameOf } from '../../src/cel/values/model.js';
import { toPlain } from '../../src/cel/values/plain.js';
import { Duration, Timestamp } from '../../src/cel/values/time.js';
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

/**
 * Kubernetes always checks types, and wants the members of a literal to be of one type. With `dyn()` around
 * every member and operand, a case written for a laxer CEL still tests the evaluator.
 */
function loosen(node) {
  const opens = ['list', 'map', 'binary', 'conditional'].includes(node.kind);
  for (const child of children(node)) {
    loosen(child);
    if (opens) Object.assign(child, { kind: 'call', name: 'dyn', target: undefined, args: [{ ...child }] });
  }
  return node;
}

function run({ expr, bindings = {}, typeEnv = [] }) {
  const names = [...Object.keys(bindings), ...typeEnv.map(({ name }) => name)];
  const variables = Object.fromEntries(
    names.map((name) => [name, { type: DYN, read: () => fromProto(bindings[name].value) }]),
  );
  let compiled = compile(expr, { variables });
  if (!compiled.ok && compiled.stage === 'check') compiled = compile(print(loosen(parse(expr).ast)), { variables });
  return compiled.ok ? compiled.program.run(undefined) : new Failure(compiled.message);
}

describe('CEL conformance', () => {
  for (const entry of CASES) {
    const reason = notInKubernetes(entry) ?? departure(entry);
    test(entry.id, ({ skip }) => {
      skip(reason !== undefined, reason);
      const result = run(entry);
      if (entry.evalError) expect(result, entry.expr).toBeInstanceOf(Failure);
      else if (entry.checkOnly) expect(compile(entry.expr, { variables: {} }).ok, entry.expr).toBe(true);
      else {
        expect(result instanceof Failure ? result.message : exact(result), entry.expr).toEqual(
          exact(fromProto(entry.value ?? entry.typedResult?.result ?? { boolValue: true })),
        );
      }
    });
  }
});
