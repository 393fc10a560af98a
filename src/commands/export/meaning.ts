// Where the same CEL gives another result in a CRD, which types values by their schema, than in a policy, which
// reads plain JSON. The check follows each value from `self` and `oldSelf` to the operations that use it.
import {
  DURATION,
  isAccess,
  operandsOf,
  TIMESTAMP,
  type Typed,
  type TypedOf,
  unescapeName,
} from '../../engine/cel/index.js';
import { compilerFor } from '../../engine/crd/index.js';
import { asResource, convertedType, isResourceField, SchemaNode } from '../../engine/schema/index.js';
import { pathText } from '../../model/index.js';

/** A place in the object that a value may come from, or be inside `depth` lists or maps that the rule built. */
interface ValueSource {
  node: SchemaNode;
  depth: number;
  /** The server drops the schema of a value that it takes out of an optional. */
  untyped?: boolean;
  /** The map list whose order a built list has. */
  orderedBy?: SchemaNode;
}

/** The fields that `has` has shown not to be null, each as `chainOf` spells it. */
type SetFields = readonly (string | undefined)[];

const PASS_THROUGH = new Set(['dyn', 'value', 'orValue', 'or', 'optional.of']);
const COMPARISONS = new Set(['_==_', '_!=_', '_<_', '_<=_', '_>_', '_>=_', '@in', 'double', 'int']);
const ORDERLESS = /^(size|@in|min|max|sum|sets\.\w+)$/;

/** All that a CRD's rule sees of any resource's metadata. */
const METADATA = new SchemaNode(asResource({}).properties?.metadata ?? {}, {
  keys: [],
  version: '',
  resourceRoot: true,
  kubeVersion: undefined,
});

class MeaningChanges extends Error {}

function refuse(node: SchemaNode, why: string): never {
  throw new MeaningChanges(`${pathText(node.path) || 'the object'} ${why}`);
}

/** Refuses a value that a CRD holds in another form, as a whole or in any part. */
function requirePlain(node: SchemaNode, compared: boolean): void {
  const { type, format = '', properties = {} } = node.schema;
  const held = convertedType(node.schema);
  const called = held === DURATION ? 'a duration' : held === TIMESTAMP ? 'a timestamp' : 'bytes';
  if (held) refuse(node, `has format ${format}, so it is ${called} in a CRD and a string in a policy`);
  if (type === 'number' && !compared) refuse(node, 'is always a double in a CRD, and in a policy an int when whole');
  if (node.listType === 'set' || node.listType === 'map')
    refuse(node, `is a ${node.listType} list, which a CRD compares and joins without order`);
  if (node.resourceRoot) refuse(node, "has metadata, of which a CRD's rule sees only the name");
  if (node.preservesUnknown) refuse(node, 'keeps unknown fields, which a CRD compares only where both sides have them');
  for (const name of Object.keys(properties)) {
    const field = node.property(name) as SchemaNode;
    if (field.nullable) refuse(field, 'is nullable, and a CRD takes a null field for an absent one');
    if (unescapeName(name) !== name) refuse(field, 'has a name that a CRD skips when it compares objects');
    requirePlain(field, compared);
  }
  for (const member of [node.items, node.values]) if (member) requirePlain(member, compared);
}

function chainOf(node: Typed): string | undefined {
  if (node.kind === 'variable') return node.name;
  if (node.kind === 'local') return String(node.slot);
  const start = node.kind === 'select' && chainOf(node.operand);
  return start ? `${start}.${node.field}` : undefined;
}

/** The fields that `has` has shown to be set, if the condition gave `outcome`. */
function setIf(node: Typed, outcome: boolean): SetFields {
  if (node.kind === 'select') return node.testOnly && outcome ? [chainOf(node)] : [];
  if (node.kind !== 'call') return [];
  if (node.name === '!_') return node.args.flatMap((operand) => setIf(operand, !outcome));
  return node.name === (outcome ? '_&&_' : '_||_') ? node.args.flatMap((operand) => setIf(operand, outcome)) : [];
}

class SourceTracker {
  private readonly locals: ValueSource[][] = [];

  constructor(
    private readonly self: SchemaNode,
    private readonly optionalOldSelf: boolean,
    private readonly ratchets: boolean,
  ) {}

  visit(node: Typed, set: SetFields): ValueSource[] {
    switch (node.kind) {
      case 'variable':
        return [{ node: this.self, depth: 0, untyped: node.name === 'oldSelf' && this.optionalOldSelf }];
      case 'local':
        return this.locals[node.slot] ?? [];
      case 'select':
        return this.member(node, node.operand, node.field, set);
      case 'call':
        return this.call(node, set);
      case 'loop':
        return this.loop(node, set);
      default:
        return operandsOf(node)
          .flatMap((operand) => this.visit(operand, set))
          .map((source) => ({ ...source, depth: source.depth + 1 }));
    }
  }

  /** `field` is as written after a dot, and undefined for an index. */
  private member(access: Typed, operand: Typed, field: string | undefined, set: SetFields): ValueSource[] {
    const testsPresence = access.type.name === 'optional_type' || (access.kind === 'select' && access.testOnly);
    const opened = operand.type.name === 'optional_type' && !isAccess(operand);
    const name = field === undefined ? undefined : (unescapeName(field) ?? field);
    const sources = this.visit(operand, set);
    this.requireAnyOrder(sources);
    return sources.flatMap(({ node, depth, untyped: wasUntyped }) => {
      const untyped = wasUntyped || opened;
      if (depth > 0) return { node, depth: depth - 1, untyped };
      if (name !== field && (untyped || node.values))
        refuse(node, `is read where a CRD cannot read an escaped name such as ${field}`);
      if (node.resourceRoot && isResourceField(name ?? '') && operand.type.kind !== 'dyn')
        return name === 'metadata' && !(access.kind === 'select' && access.testOnly) ? { node: METADATA, depth } : [];
      const member = node.items ?? (name === undefined ? node.values : node.member(name));
      if (!member) return refuse(node, 'is read as a map, and a CRD sees only the fields that its schema names');
      const nullIsAbsent = member.step?.kind === 'property' && !untyped;
      const guarded = nullIsAbsent && chainOf(access) !== undefined && set.includes(chainOf(access));
      if (member.nullable && testsPresence !== nullIsAbsent && !guarded) {
        refuse(
          member,
          `is nullable, and a CRD takes a null here for ${nullIsAbsent ? 'an absent field; test it with has()' : 'a value'}`,
        );
      }
      return access.kind === 'select' && access.testOnly ? [] : { node: member, depth, untyped };
    });
  }

  private call(node: TypedOf<'call'>, set: SetFields): ValueSource[] {
    const { name, args } = node;
    const [first, second, third] = args as [Typed, Typed, Typed];
    const given = (operand: Typed, condition: Typed, outcome: boolean): ValueSource[] =>
      this.visit(operand, [...set, ...setIf(condition, outcome)]);
    if (name === '_?_:_')
      return [this.visit(first, set), given(second, first, true), given(third, first, false)].slice(1).flat();
    if (name === '_&&_' || name === '_||_')
      return [...given(first, second, name === '_&&_'), ...given(second, first, name === '_&&_')];
    if (isAccess(node)) {
      for (const key of this.visit(second, set)) requirePlain(key.node, false);
      return this.member(node, first, undefined, set);
    }
    const operands = args.map((operand) => this.visit(operand, set));
    if (PASS_THROUGH.has(name)) return operands.flat();
    if (name === 'hasValue') return [];
    for (const [index, sources] of operands.entries()) {
      const searched = name === '@in' && index === 1;
      for (const { node: place, depth } of sources) {
        const isCollection = depth > 0 || place.items || place.values;
        if (name === 'size' && isCollection) continue;
        if (searched && depth === 0 && place.values) continue;
        if (name === 'timestamp' && place.schema.format === 'date-time') continue;
        // Only these three operators know a list's type.
        const whole = depth > 0 || ['_==_', '_!=_', '_+_'].includes(name);
        requirePlain((!whole && place.items) || place, COMPARISONS.has(name));
      }
    }
    if (!ORDERLESS.test(name)) this.requireAnyOrder(operands[0]);
    if (['first', 'last'].includes(name)) return itemsOf(operands.flat());
    return node.type.kind === 'scalar' ? [] : operands.flat();
  }

  private loop({ form, range, slot, twoVariables, filter, body }: TypedOf<'loop'>, set: SetFields): ValueSource[] {
    const sources = this.visit(range, set);
    const binds = form === 'bind' || form === 'flatBind';
    // One variable over a map takes its keys.
    const items = itemsOf(twoVariables || range.type.kind !== 'map' ? sources : []);
    this.locals.splice(slot, 2, ...(twoVariables ? [[]] : []), binds ? sources : items);
    if (twoVariables) this.requireAnyOrder(sources);
    if (filter) this.visit(filter, set);
    const results = this.visit(body, filter ? [...set, ...setIf(filter, true)] : set);
    if (binds) return results;
    if (!['list', 'map', 'entries'].includes(form)) return [];
    // A filter on equality looks an item up, so the order of its result is no matter.
    const ordered = !(filter?.kind === 'call' && filter.name === '_==_') && mapListOf(sources);
    return results.map((one) => ({ ...one, depth: one.depth + 1, orderedBy: ordered || undefined }));
  }

  /** To a CRD's ratcheting, a map list whose items were only reordered is unchanged. */
  private requireAnyOrder(sources: readonly ValueSource[] = []): void {
    const list = this.ratchets && mapListOf(sources);
    if (list) refuse(list, 'is a map list, and a CRD forgives a write that only reorders it');
  }
}

function mapListOf(sources: readonly ValueSource[]): SchemaNode | undefined {
  return sources
    .map(({ node, depth, orderedBy }) => (depth === 0 && node.listType === 'map' ? node : orderedBy))
    .find(Boolean);
}

function itemsOf(sources: readonly ValueSource[]): ValueSource[] {
  return sources.map(({ node, depth, untyped }) => {
    const item = depth > 0 ? node : (node.items ?? node.values);
    if (!item) refuse(node, 'is read as a map, and a CRD sees only the fields that its schema names');
    return { node: item, depth: Math.max(depth - 1, 0), untyped };
  });
}

/** Why `source` would not mean at `node` what it means in a policy. Whether the server compiles it is not asked here. */
export function changeOfMeaning(source: string, node: SchemaNode, optionalOldSelf = false): string | undefined {
  const program = compilerFor(node, node.schema)?.expression(source, 'rule', optionalOldSelf).program;
  if (!program) return undefined;
  const { checked, uses } = program;
  try {
    new SourceTracker(node, optionalOldSelf, !uses.has('oldSelf') && node.parent !== undefined).visit(checked, []);
    return undefined;
  } catch (error) {
    if (error instanceof MeaningChanges) return error.message;
    throw error;
  }
}
