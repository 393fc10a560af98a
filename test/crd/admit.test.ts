import { describe, expect, test } from 'vitest';
import { compileCrd } from '../../src/engine/crd/index.js';
import { array, keyedBy, object, rules, widget, widgetCrd } from './widget.js';

const text = { type: 'string', maxLength: 20 };
const int = { type: 'integer' };
const withStatus = { version: { subresources: { status: {} } } };
const lines = ({ causes }) => causes.map(({ field, message }) => `${field}: ${message}`);

/** Judges `spec`, as a create or as an update from `old`. */
function judge(schema, spec, old?) {
  const write = { object: widget({ spec }), oldObject: old === undefined ? undefined : widget({ spec: old }) };
  return compileCrd(widgetCrd({ spec: schema })).admit(write);
}

describe('decoding', () => {
  test('prunes unknown fields with a warning, except where they are preserved', () => {
    const schema = object({
      known: int,
      open: object({ inner: object({}) }, { 'x-kubernetes-preserve-unknown-fields': true }),
    });
    const { object: stored, warnings } = judge(schema, {
      known: 1,
      other: 2,
      open: { any: { a: 1 }, inner: { b: 2 } },
    });
    expect(stored.spec).toEqual({ known: 1, open: { any: { a: 1 }, inner: {} } });
    expect(warnings).toEqual(['unknown field "spec.open.inner.b"', 'unknown field "spec.other"']);
  });

  test('drops a null, defaults it or keeps it', () => {
    const schema = object({ plain: int, filled: { ...int, default: 4 }, kept: { ...int, default: 4, nullable: true } });
    expect(judge(schema, { plain: null, filled: null, kept: null }).object.spec).toEqual({ filled: 4, kept: null });
  });

  test('fills in defaults inside defaults', () => {
    const schema = object({ outer: object({ inner: { ...int, default: 2 } }, { default: {} }) });
    expect(judge(schema, {}).object.spec).toEqual({ outer: { inner: 2 } });
  });

  test('a rule reads a default that the object left out', () => {
    const schema = object({ paused: { type: 'boolean', default: false } }, rules('self.paused == false'));
    expect(judge(schema, {})).toMatchObject({ allowed: true, object: { spec: { paused: false } } });
  });

  test('a string for an integer is a schema error, and no rule runs', () => {
    expect(
      lines(judge(object({ currentRevision: int }, rules('self.currentRevision > 0')), { currentRevision: '3' })),
    ).toEqual([
      'spec.currentRevision: Invalid value: "string": spec.currentRevision in body must be of type integer: "string"',
      '<nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation',
    ]);
  });

  test('the old object is defaulted and pruned as if read from storage', () => {
    const schema = object({ mode: { ...text, default: 'auto' } }, rules('self == oldSelf'));
    expect(judge(schema, { mode: 'auto' }, { gone: true })).toMatchObject({
      allowed: true,
      object: { metadata: { generation: 1 } },
    });
  });

  test('`__proto__` and `constructor` are ordinary keys', () => {
    const spec = JSON.parse('{"__proto__": 1, "constructor": -1}');
    const asMap = judge(
      { type: 'object', maxProperties: 9, additionalProperties: { ...int, ...rules('self > 0') } },
      spec,
    );
    expect(lines(asMap)).toEqual(['spec[constructor]: Invalid value: "integer": failed rule: self > 0']);
    expect(Object.keys(asMap.object.spec)).toEqual(['__proto__', 'constructor']);
    expect(Object.keys(judge(object({ a: int }), spec).object.spec)).toEqual([]);
    const defaulting = object(JSON.parse('{"__proto__": {"type": "integer", "default": 1}}'), {
      required: ['toString'],
    });
    expect(Object.entries(judge(defaulting, {}).object.spec)).toEqual([['__proto__', 1]]);
    expect(lines(judge(defaulting, {}))).toEqual(['spec.toString: Required value']);
  });

  test('keeps all 64 bits of an integer', () => {
    const schema = object({ n: { ...int, ...rules('self > oldSelf') } });
    expect(judge(schema, { n: 2n ** 53n + 1n }, { n: 2n ** 53n }).object.spec).toEqual({ n: 2n ** 53n + 1n });
    expect(judge(schema, { n: 2n ** 53n }, { n: 2n ** 53n + 1n }).allowed).toBe(false);
  });

  test("neither changes the caller's objects nor follows later changes to them", () => {
    const crd = widgetCrd(
      { spec: object({ a: { ...int, default: 1, ...rules('self < 5') } }), status: object({}) },
      withStatus,
    );
    const write = { object: widget({ spec: { unknown: 1 } }), oldObject: widget({ spec: { a: null }, status: {} }) };
    const before = structuredClone({ crd, write });
    const compiled = compileCrd(crd, { verify: 'reached' });
    const { object: stored } = compiled.admit(write);
    stored.status.touched = true;
    expect({ crd, write }).toEqual(before);
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.a.default = 2;
    expect(compiled.admit(write).object.spec).toEqual({ a: 1 });
  });
});

describe('OpenAPI keywords', () => {
  test.each([
    [{ ...text, maxLength: 2 }, '😀😀', []],
    [{ ...text, maxLength: 2, pattern: '^b' }, 'abc', ['spec: Too long: may not be more than 2 bytes']],
    [
      { ...text, format: 'ipv4' },
      '1.2.3',
      ['spec: Invalid value: "1.2.3": spec in body must be of type ipv4: "1.2.3"'],
    ],
    [{ ...int, format: 'int32' }, 2 ** 40, []],
    [{ ...int, minimum: 0.5 }, 0, []],
    [
      { type: 'number', multipleOf: 0.1 },
      2,
      ['spec: Invalid value: 0: factor MultipleOf declared for spec must be positive: 0'],
    ],
    [{ ...text, enum: ['a'], nullable: true }, null, ['spec: Unsupported value: null: supported values: "a"']],
    [{ ...int, not: { minimum: 1 } }, 1, ['<nil>: Invalid value: "": "spec" must not validate the schema (not)']],
    [
      { ...int, oneOf: [{ minimum: 1 }, { maximum: 5 }] },
      2,
      ['<nil>: Invalid value: "": "spec" must validate one and only one schema (oneOf). Found 2 valid alternatives'],
    ],
    [array(int, { 'x-kubernetes-list-type': 'set' }), [1, 1, 1], ['spec[1]: Duplicate value: 1']],
    [
      array(object({ k: text }, { required: ['k'] }), keyedBy('k')),
      [{ k: '<' }, { k: '<' }],
      ['spec[1]: Duplicate value: {"k":"\\u003c"}'],
    ],
    [
      { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true },
      { kind: 'Pod', metadata: { name: 'a/b' } },
      ['spec.apiVersion: Required value', `spec.metadata.name: Invalid value: "a/b": may not contain '/'`],
    ],
  ])('%j on %j', (schema, spec, expected) => {
    expect(lines(judge(schema, spec))).toEqual(expected);
  });
});

describe('rules', () => {
  test('an optional immutable field can be changed by way of removing it', () => {
    const schema = object({ tier: { ...text, ...rules('self == oldSelf') } });
    expect(judge(schema, { tier: 'tin' }, { tier: 'gold' }).allowed).toBe(false);
    expect(judge(schema, {}, { tier: 'gold' }).allowed).toBe(true);
    expect(judge(schema, { tier: 'tin' }, {}).allowed).toBe(true);
  });

  test('items are paired by key, not by position', () => {
    const schema = array(object({ k: text, n: { ...int, ...rules('self >= oldSelf') } }, { required: ['k'] }), {
      ...keyedBy('k'),
      maxItems: 9,
    });
    const old = [
      { k: 'a', n: 5 },
      { k: 'b', n: 1 },
    ];
    expect(
      judge(
        schema,
        [
          { k: 'b', n: 2 },
          { k: 'new', n: 0 },
          { k: 'a', n: 4 },
        ],
        old,
      ).causes.map(({ field }) => field),
    ).toEqual(['spec[2].n']);
  });

  test('optionalOldSelf runs a transition rule on create', () => {
    const schema = { ...int, ...rules({ rule: 'oldSelf.hasValue() || self == 0', optionalOldSelf: true }) };
    expect([judge(schema, 1), judge(schema, 0), judge(schema, 1, 0)].map(({ allowed }) => allowed)).toEqual([
      false,
      true,
      true,
    ]);
  });

  test('an optional oldSelf has lost its schema, so a duration in it is only a string', () => {
    const schema = object(
      { wait: { ...text, format: 'duration' } },
      rules({ rule: 'self == oldSelf.orValue(self)', optionalOldSelf: true }),
    );
    expect([judge(schema, { wait: '1h' }).allowed, judge(schema, { wait: '1h' }, { wait: '1h' }).allowed]).toEqual([
      true,
      false,
    ]);
  });

  test('a resourceVersion on one side only is no change to a rule at the root', () => {
    const crd = compileCrd(widgetCrd({}, { root: rules('self == oldSelf') }));
    expect(
      crd.admit({ object: widget(), oldObject: widget({ metadata: { name: 'w', resourceVersion: '7' } }) }).allowed,
    ).toBe(true);
  });

  test('messageExpression, fieldPath and reason shape the cause, but not that of an error', () => {
    const entry = {
      messageExpression: "'got %d'.format([self.n])",
      message: 'bad',
      fieldPath: '.n',
      reason: 'FieldValueForbidden',
    };
    const schema = object({ n: int }, rules({ rule: 'self.n > 0', ...entry }));
    expect(judge(schema, { n: 0 }).causes).toEqual([
      { reason: 'FieldValueForbidden', field: 'spec.n', message: 'Forbidden: got 0' },
    ]);
    expect(lines(judge(schema, {}))).toEqual(['spec: Invalid value: "object": no such key: n evaluating rule: bad']);
  });

  test("the Status message joins the causes in the server's order", () => {
    expect(judge({ ...int, maximum: 1, ...rules('self < 0', 'self < 0') }, 2).message).toBe(
      'Widget.example.com "w" is invalid: [spec: Invalid value: 2: spec in body should be less than or equal to 1, spec: Invalid value: "integer": failed rule: self < 0]',
    );
  });

  test('a rule that runs too long stops those after it', () => {
    const schema = array(int, { maxItems: 1000, ...rules('self.all(x, self.all(y, x == y))', 'false') });
    expect(lines(judge(schema, Array(600).fill(0)))).toEqual([
      expect.stringContaining('call cost exceeds limit for rule'),
    ]);
  });
});

describe('ratcheting', () => {
  test('a write to /status may keep a value that the enum has lost, but not set one', () => {
    const crd = compileCrd(
      widgetCrd({ status: object({ phase: { ...text, enum: ['Up', 'Down'] }, note: text }) }, withStatus),
    );
    const write = (status) =>
      crd.admit({
        object: widget({ status }),
        oldObject: widget({ status: { phase: 'Legacy' } }),
        subresource: 'status',
      });
    expect(write({ phase: 'Legacy', note: 'n' }).allowed).toBe(true);
    expect(lines(write({ phase: 'Older' }))).toEqual([
      'status.phase: Unsupported value: "Older": supported values: "Up", "Down"',
    ]);
  });

  test('a failed rule on an unchanged value is a warning, and an error is not', () => {
    const schema = object({ a: { ...int, ...rules('self > 0', '1 / (self + 1) >= 0') }, b: int });
    expect(judge(schema, { a: 0, b: 2 }, { a: 0 })).toMatchObject({
      allowed: true,
      warnings: ['spec.a: Invalid value: "integer": failed rule: self > 0'],
    });
    expect(lines(judge(schema, { a: -1 }, { a: -1 }))).toEqual([expect.stringContaining('division by zero')]);
  });

  test('in an atomic list the whole list must be unchanged', () => {
    const schema = array({ ...int, minimum: 1 });
    expect([judge(schema, [0, 1], [0, 1]).allowed, judge(schema, [1, 0], [0, 1]).allowed]).toEqual([true, false]);
  });

  test('one duplicate in the old object excuses all in the new', () => {
    const set = array(int, { 'x-kubernetes-list-type': 'set' });
    expect(judge(object({ a: set, b: set }), { b: [2, 2] }, { a: [1, 1] }).allowed).toBe(true);
  });
});

describe('the request', () => {
  const crd = compileCrd(widgetCrd({ spec: int, status: int }, withStatus));
  const oldObject = widget({ spec: 1, status: 1, metadata: { name: 'w', generation: 4 } });
  const sent = widget({ spec: 2, status: 2 });
  const summary = (write) => {
    const { spec, status, metadata } = crd.admit(write).object;
    return [spec, status, metadata.generation];
  };

  test('the status subresource splits spec from status', () => {
    expect(summary({ object: sent })).toEqual([2, undefined, 1]);
    expect(summary({ object: sent, oldObject })).toEqual([2, 1, 5]);
    expect(summary({ object: sent, oldObject, subresource: 'status' })).toEqual([1, 2, 4]);
  });

  test('a name is generated and a namespace supplied', () => {
    expect(crd.admit({ object: widget({ metadata: { generateName: 'w-', uid: 'mine' } }) }).object.metadata).toEqual({
      generateName: 'w-',
      name: 'w-xxxxx',
      namespace: 'default',
      generation: 1,
    });
  });

  test.each([
    [{ kind: 'Gadget' }, 'Invalid value: "Gadget": must be Widget'],
    [{ kind: undefined }, "Object 'Kind' is missing"],
    [{ apiVersion: 'example.com/v2' }, 'does not match the expected API version (example.com/v1)'],
    [{ metadata: {} }, 'name or generateName is required'],
    [
      { metadata: { name: 'w', labels: { a: 1 } } },
      'cannot unmarshal number into Go struct field ObjectMeta.labels of type string',
    ],
  ])('%j is refused', (fields, message) => {
    expect(crd.admit({ object: widget(fields) })).toMatchObject({
      allowed: false,
      causes: [{ message: expect.stringContaining(message) }],
    });
  });

  test('an update may not rename the object', () => {
    expect(crd.admit({ object: widget({ metadata: { name: 'other' } }), oldObject }).message).toContain(
      'does not match the name on the URL (w)',
    );
  });

  test('a write that has no URL, or no object, throws', () => {
    expect(() => crd.admit({ object: sent, oldObject, subresource: 'scale' })).toThrow('has no scale subresource');
    expect(() => crd.admit({ object: sent, subresource: 'status' })).toThrow('needs the old object');
    expect(() => crd.admit({ object: [] })).toThrow('must be a Kubernetes object');
    expect(() => crd.admit({ object: sent, oldObject: { ...oldObject, kind: 'Gadget' } })).toThrow(
      'the old object must be a Widget',
    );
    const cyclic = widget();
    cyclic.spec = cyclic;
    expect(() => crd.admit({ object: cyclic })).toThrow('contains itself');
  });

  test('the storage version prunes and defaults what another version wrote', () => {
    const twoVersions = widgetCrd({ spec: object({ a: int, c: { ...int, default: 3 } }) });
    const schema = { openAPIV3Schema: object({ spec: object({ a: int, b: int, c: int }) }) };
    twoVersions.spec.versions.push({ name: 'v2', served: true, schema });
    const inV2 = widget({ apiVersion: 'example.com/v2', spec: { a: 1, b: 2 } });
    expect(compileCrd(twoVersions).admit({ object: inV2 }).object).toMatchObject({
      apiVersion: 'example.com/v2',
      spec: { a: 1, c: 3 },
    });
    expect(compileCrd(twoVersions).read(inV2).spec).toEqual({ a: 1, c: 3 });
  });
});
