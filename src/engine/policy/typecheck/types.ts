// Checks the paths and expressions of one policy against the schemas of what it reads.

import {
  below,
  cached,
  coversKind,
  type Diagnostic,
  distinctBy,
  isBuiltIn,
  kindOf,
  type Origin,
  own,
  type PathStep,
  parsePath,
  qualifiedKind,
  stringAt,
} from '../../../model/index.js';
import { BOOL, DYN, listOf, optionalOf, STRING, type Type } from '../../cel/index.js';
import type { ResourceModel } from '../../schema/index.js';
import type { CompiledPolicy, CompiledRule, CompiledVariable, Expression } from '../compile/compiled.js';
import { isSmall } from '../compile/environment.js';
import { isForKind } from '../compile/match.js';
import type { ContextSelector } from '../types.js';
import { ANY_RESOURCE, REQUEST } from './builtin-schemas.js';
import { type TypeBindings, TypeInference } from './infer.js';
import { type JsonType, objectOf, typeOfSchema, typeOfValue, union } from './json-type.js';
import type { KnownSchemas } from './kinds.js';
import { typeAt } from './paths.js';

/** The mistakes that one kind and version shows, by the part of the policy that has them. A part that does not apply is left out. */
type Mistakes = Map<object, Diagnostic[]>;

function contextType(selector: ContextSelector, { models }: KnownSchemas): JsonType {
  const from = { source: 'context', owner: selector.kind, path: selector.kind } as const;
  const schemas = models.filter((model) => coversKind(kindOf(selector), model)).map(({ root }) => root.schema);
  const type = union((schemas.length > 0 ? schemas : [ANY_RESOURCE]).map((schema) => typeOfSchema(schema, from, true)));
  return selector.name === undefined ? listOf(type) : type;
}

function recordOf<T>(values: Readonly<Record<string, T>>, typeOf: (value: T, name: string) => JsonType): JsonType {
  const types = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, typeOf(value, name)]));
  return objectOf(Object.keys(types), (name) => own(types, name) ?? DYN);
}

/** A param whose default is null is meant to take any type. */
function paramsType({ params, definition: { spec, paramOrigins }, origin }: CompiledPolicy): JsonType {
  return recordOf(params, (value, name) =>
    spec.params?.[name] === null ? DYN : typeOfValue(value, paramOrigins.get(name) ?? below(origin, 'params', name)),
  );
}

class PolicyTyper {
  readonly mistakes: Mistakes = new Map();
  private readonly root: JsonType;
  private readonly unknownRoot: JsonType;

  constructor(
    private readonly policy: CompiledPolicy,
    private readonly target: ResourceModel | undefined,
    private readonly known: KnownSchemas,
  ) {
    const from = {
      source: 'object',
      owner: target && (known.server || isBuiltIn(target)) ? target.kind : 'the CRD',
      path: '',
    } as const;
    this.unknownRoot = typeOfSchema(ANY_RESOURCE, { ...from, source: 'builtin', owner: 'the object' }, true);
    this.root = target?.root.schema.type ? typeOfSchema(target.root.schema, from, true) : this.unknownRoot;
  }

  check(): Mistakes {
    const { policy, target, root } = this;
    const rules = [...policy.rules, ...policy.overTime];
    const several = new Set(policy.matches.map(({ kind }) => kind)).size > 1;
    // The policy's own guard and variables may serve only some of its kinds.
    const narrows = several && (policy.kind === 'StatusGate' || rules.some(({ kinds }) => kinds));
    const shared = narrows ? this.unknownRoot : root;
    const bindings = this.variables(policy.variables, [
      ['object', shared],
      ['oldObject', shared],
      ['objects', listOf(shared)],
      ['request', typeOfSchema(REQUEST, { source: 'builtin', owner: 'request', path: 'request' })],
      ['params', paramsType(policy)],
      ['context', recordOf(policy.context, (selector) => contextType(selector, this.known))],
    ]);
    this.expression(policy.when, bindings, BOOL);
    for (const { holds } of policy.guarantees) this.expression(holds, new Map(bindings).set('self', root), BOOL);
    for (const at of policy.triggers.keys()) this.path(policy, root, below(policy.origin, 'triggers', at));
    for (const rule of rules) if (!target || isForKind(rule, target.kind)) this.rule(rule, bindings);
    return this.mistakes;
  }

  private mistakesOf(part: object): Diagnostic[] {
    return cached(this.mistakes, part, () => []);
  }

  /** Follows the path that is written at `origin`. */
  private path(part: object, from: JsonType, origin: Origin): JsonType {
    const text = stringAt(origin.source.value, ...origin.path) ?? '';
    return typeAt(from, parsePath(text) as PathStep[], origin, this.mistakesOf(part));
  }

  private expression(expression: Expression | undefined, bindings: TypeBindings, wanted?: Type): JsonType {
    if (!expression) return DYN;
    const inference = new TypeInference(expression, bindings, wanted === STRING);
    const type = inference.infer(wanted);
    const list = this.mistakesOf(expression);
    for (const diagnostic of inference.diagnostics) list.push(diagnostic);
    return type;
  }

  private variables(variables: readonly CompiledVariable[], outer: [string, JsonType][]): TypeBindings {
    const bindings = new Map(outer);
    for (const variable of variables) {
      const type = this.expression(variable, bindings);
      bindings.set(`variables.${variable.name}`, isSmall(type) ? type : DYN);
    }
    return bindings;
  }

  private rule(rule: CompiledRule, outer: TypeBindings): void {
    const { root } = this;
    const self = this.path(rule, root, below(rule.origin, 'path'));
    this.path(rule, self, below(rule.origin, 'fieldPath'));
    const own: [string, JsonType][] = [
      ['self', self],
      ['oldSelf', rule.optionalOldSelf ? optionalOf(self) : self],
      ['object', root],
      ['oldObject', root],
    ];
    if (rule.onSet && rule.kinds?.length === 1) own.push(['objects', listOf(root)]);
    const bindings = this.variables(rule.variables, [...outer, ...own]);
    for (const condition of [rule.when, rule.condition, ...rule.exemptions.map(({ when }) => when)])
      this.expression(condition, bindings, BOOL);
    this.expression(rule.messageExpression, bindings, STRING);
  }
}

function placeOf({ at }: Diagnostic): string {
  return JSON.stringify(at?.path);
}

/** For each of these versions of one kind, the mistakes in a place where some other version shows none. */
export function mistakesByVersion(
  policy: CompiledPolicy,
  versions: readonly ResourceModel[],
  known: KnownSchemas,
): Diagnostic[][] {
  if (isForAnyKind(policy)) return versions.map(() => []);
  const found = versions.map((version) => [...new PolicyTyper(policy, version, known).check().values()].flat());
  const places = found.map((mistakes) => new Set(mistakes.map(placeOf)));
  return found.map((mistakes) => mistakes.filter((one) => places.some((shown) => !shown.has(placeOf(one)))));
}

/**
 * The mistakes that every version of a kind shows; `checkVersions` reports the rest. An enum value need belong to only
 * one of the kinds.
 */
export function checkTypes(
  policy: CompiledPolicy,
  targets: readonly ResourceModel[],
  known: KnownSchemas,
): Diagnostic[] {
  const results = (targets.length > 0 ? targets : [undefined]).map((target) => ({
    kind: target && qualifiedKind(target),
    mistakes: new PolicyTyper(policy, target, known).check(),
  }));
  const exactly = ({ at, code }: Diagnostic): string => JSON.stringify([code, at?.path, at?.span]);
  const found = results.flatMap(({ kind, mistakes }) =>
    [...mistakes].flatMap(([part, diagnostics]) => {
      const shownByAll = (peers: typeof results, keyOf: typeof placeOf): ((one: Diagnostic) => boolean) => {
        const keys = peers.flatMap((peer) =>
          peer.mistakes.has(part) ? new Set(peer.mistakes.get(part)?.map(keyOf)) : [],
        );
        return (one) => keys.every((shown) => shown.has(keyOf(one)));
      };
      if (diagnostics.length === 0) return [];
      const byAllKinds = shownByAll(results, exactly);
      const byAllVersions = shownByAll(
        results.filter((peer) => peer.kind === kind),
        placeOf,
      );
      return diagnostics.filter((one) => (one.code === 'enum-value' ? byAllKinds(one) : byAllVersions(one)));
    }),
  );
  return distinctBy(found, (one) => exactly(one) + one.message);
}

/** Such a policy reads fields that most kinds lack, so it is not held to the schemas of the kinds that it is given. */
export function isForAnyKind({ origin }: CompiledPolicy): boolean {
  return stringAt(origin.source.value, 'metadata', 'annotations', 'statusgate.dev/any-kind') === 'true';
}
