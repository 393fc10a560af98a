import { Environment } from '@marcbachmann/cel-js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CelError, evaluate } from '../../src/engine/cel/index.js';

function failureOf(expression: string, variables = {}) {
  try {
    return { value: evaluate(expression, variables) };
  } catch (error) {
    expect(error).toBeInstanceOf(CelError);
    return `${error.phase}: ${error.message}`;
  }
}

describe('evaluate', () => {
  test.each([
    ['9007199254740991 + 2', 9007199254740993n],
    ['9007199254740993 - 2', 9007199254740991],
    ['0 * -1', 0],
    ['[1.0, 2.5].map(x, x * 2.0)', [2, 5]],
    ["{'a': [1u], 'b': []}", { a: [1], b: [] }],
    ['1 / 0 == 1 || true', true],
    ["'a🚀b'.substring(1, 2) + string('a🚀b'.indexOf('b'))", '🚀2'],
    ["'\\uff5e' < '🚀'", true],
    ["'abab'.findAll('b*')", ['', 'b', 'b']],
    ["'%.1f %e'.format([1234.25, 1500.0])", '1,234.2 1.500000×10⁰³'],
    ["timestamp('2024-07-01T00:00:00Z').getHours('Europe/Berlin')", 2],
    ["timestamp('2024-01-01T00:00:00+02:00') + duration('1.5s')", '2024-01-01T00:00:01.5+02:00'],
    ["string(ip('2001:DB8:0:0:1:0:0:1'))", '2001:db8::1:0:0:1'],
    ["cidr('192.0.2.77/25').masked().containsIP('192.0.2.128')", false],
    ["[quantity('1Ki').asInteger(), quantity('1.5').compareTo(quantity('1500m'))]", [1024, 0]],
    ["sign(quantity('1e3').sub(-9223372036854775808))", -1],
    ["url('https://example.com:80/a b?k=1&k=2').getQuery()", { k: ['1', '2'] }],
    ["[isURL('https://[::1]/'), isURL('https://[::g]/'), isURL('a/b')]", [true, false, false]],
    ["semver('1.0.0-rc.10').isGreaterThan(semver('1.0.0-rc.9'))", true],
    ["format.dns1123Label().validate('a.b').value()", ['must not contain dots']],
  ])('%s', (expression, value) => expect(evaluate(expression)).toEqual(value));

  test('takes JavaScript values', () => {
    const variables = {
      big: 2n ** 60n,
      small: 2n,
      at: new Date(0),
      data: new Uint8Array([97]),
      byId: new Map([[1, 'a']]),
      o: { gone: undefined },
    };
    expect(
      evaluate("big / small > 0 && at == timestamp(0) && data == b'a' && byId[1] == 'a' && !has(o.gone)", variables),
    ).toBe(true);
  });

  test('what every JavaScript object inherits is no field', () => {
    const o = JSON.parse('{"__proto__": 1}');
    expect(evaluate("[has(o.constructor), 'toString' in o, o.__proto__ == 1, has(e.__proto__)]", { o, e: {} })).toEqual(
      [false, false, true, false],
    );
  });

  test.each([
    ['9223372036854775807 + 1', 'runtime: integer overflow'],
    ['x.a.b', 'runtime: no such key: b'],
    ["dyn(b'') in [1]", 'runtime: internal error: runtime error: hash of unhashable type types.Bytes'],
    ["semver('é', true)", 'runtime: Invalid character(s) found in major number "0é"'],
    [String.raw`'a'.matches('\\' + '')`, 'runtime: error parsing regexp: trailing backslash at end of expression: ``'],
    ['!dyn(null)', 'runtime: no such overload'],
    ["quantity('2') == quantity('1').add(1)", 'runtime: no such overload'],
    ['y', "compile: ERROR: <input>:1:1: undeclared reference to 'y' (in container '')\n | y\n | ^"],
  ])('%s fails', (expression, failure) => expect(failureOf(expression, { x: { a: {} } })).toBe(failure));

  test('a variable that CEL cannot hold is named', () => {
    const loop = { self: {} };
    loop.self = loop;
    expect(failureOf('1', { loop })).toMatch(/variable 'loop' holds a cycle/);
    expect(failureOf('1', { huge: 2n ** 63n })).toMatch(/variable 'huge' .* does not fit in 64 bits/);
  });
});

test('@marcbachmann/cel-js agrees on integers, logic and macros', () => {
  const { bool } = fc.letrec((tie) => {
    const join = (left: string, ops: string[], right = left) =>
      fc.tuple(tie(left), fc.constantFrom(...ops), tie(right)).map((parts) => `(${parts.join(' ')})`);
    return {
      int: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('0', '1', '7', '9007199254740992', '4611686018427387904', 'o.n', 'o.?gone.orValue(2)'),
        join('int', ['+', '-', '*', '/', '%']),
        tie('bool').map((test) => `size(o.list.filter(x, x > 1 && ${test}))`),
      ),
      bool: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('true', 'false', 'has(o.n)', 'o.gone == 1'),
        join('int', ['<', '==', '>=']),
        join('bool', ['&&', '||']),
        tie('int').map((limit) => `o.list.all(x, x < ${limit})`),
      ),
    };
  });
  const other = new Environment({ enableOptionalTypes: true, unlistedVariablesAreDyn: true });
  const variables = { o: { n: 3n, list: [1n, 2n, 9n] } };
  const outcome = (run: () => unknown) => {
    try {
      return run();
    } catch {
      return 'error';
    }
  };
  const agree = (source: string) => {
    expect(outcome(() => evaluate(source, variables))).toBe(outcome(() => other.evaluate(source, variables)));
  };
  fc.assert(fc.property(bool, agree), { seed: 1, numRuns: 1000 });
});
