import {
  below,
  cached,
  coversKind,
  type Diagnostic,
  diagnosticAt,
  EACH,
  isSecret,
  type Origin,
  type PathMistake,
  type PathStep,
  parseFields,
  parsePath,
  parseTime,
  suggestOrList,
} from '../../../model/index.js';
import { BOOL, STRING } from '../../cel/index.js';
import { transitionOf } from '../../rule/index.js';
import type { Definition, SpecEntry } from '../format/definitions.js';
import { repeats } from '../format/problems.js';
import type { RuleSpec, Spec, VariableSpec } from '../format/schema.js';
import type { ExemptionInfo, ExpressionInfo } from '../types.js';
import type { CompiledGuarantee, CompiledPolicy, CompiledRule, CompiledVariable, Expression } from './compiled.js';
import { compileContextSelector, NAMESPACES } from './context.js';
import { type Compilation, PolicyEnvironment } from './environment.js';
import { matchOf, selectorOf } from './match.js';
import { compileTiming, overTimeRule } from './timing.js';

export interface DefinitionOptions extends Pick<Compilation, 'kubeVersion' | 'programs'> {
  /** Texts to use in place of those written at their origins. */
  replacements: readonly { origin: Origin; text: string }[];
}

type Owner = Pick<ExpressionInfo, 'rule' | 'exemption' | 'variable'>;

function sameOrigin(a: Origin, b: Origin): boolean {
  return a.source === b.source && String(a.path) === String(b.path);
}

/** Compiles one policy or gate. The result is whole only if no problem was added. */
export function compileDefinition(
  definition: Definition,
  options: DefinitionOptions,
  problems: Diagnostic[],
): CompiledPolicy {
  return new Compiler(definition, options, problems).policy();
}

class Compiler {
  /** By origin, since an exemption's condition is compiled once for each of its rules. */
  private readonly expressions = new Map<Origin, ExpressionInfo>();
  private readonly pathSlots = new Map<string, number>();
  /** By rule id. */
  private readonly exemptionsOf = new Map<string, { info: ExemptionInfo; when: string | undefined; at: Origin }[]>();
  private readonly exemptions: ExemptionInfo[] = [];

  constructor(
    private readonly definition: Definition,
    private readonly options: DefinitionOptions,
    private readonly problems: Diagnostic[],
  ) {}

  policy(): CompiledPolicy {
    const { definition, problems, options, exemptions } = this;
    const { kind, name, spec, origin, params, match } = definition;
    const context = Object.fromEntries(
      Object.entries(spec.context ?? {}).map(([key, entry]) => [
        key,
        compileContextSelector(entry, below(origin, 'context', key), problems),
      ]),
    );
    const keys = { params: Object.keys(params), context: Object.keys(context) };
    const matches = match.specs.map(matchOf);
    const secrets = {
      entries: Object.entries(context).flatMap(([key, { apiVersion, kind }]) =>
        isSecret({ apiVersion, kind }) ? key : [],
      ),
      objects: matches.some((one) => coversKind(one, { group: '', version: 'v1', kind: 'Secret' })),
    };
    const compilation = { kubeVersion: options.kubeVersion, programs: options.programs, keys, secrets, problems };
    const base = PolicyEnvironment.of(kind, compilation);
    const { environment, variables } = this.variables(base, spec.variables, origin, {});
    const when = this.expression(environment, 'when', spec.when, below(origin, 'when'), {});
    const triggers = (spec.triggers ?? []).map((text, index) =>
      this.parsed(parseFields(text), below(origin, 'triggers', index)),
    );
    const shared = { variables, when };
    this.readExemptions();
    this.checkIds('a rule', [...this.entries('rules'), ...this.entries('overTime')]);
    const rules = this.entries('rules').flatMap(
      ({ spec: entry, origin: at }) => this.rule(environment, shared, entry, at) ?? [],
    );
    const overTime = this.entries('overTime').flatMap(({ spec: entry, origin: at }) => {
      const rule = this.rule(environment, shared, entry, at);
      const timing = compileTiming(entry, definition, at, problems);
      return rule && timing ? overTimeRule(rule, timing, problems) : [];
    });
    const expressions = [...this.expressions.values()];
    const selectors = [
      ...matches.map(({ namespaceSelector }) => namespaceSelector),
      ...[...rules, ...overTime].flatMap(({ namespaceActions }) => namespaceActions.map(({ selector }) => selector)),
    ];
    if (selectors.some((selector) => selector?.readsLabels))
      context[NAMESPACES] = compileContextSelector({ apiVersion: 'v1', kind: 'Namespace' }, origin, problems);
    const policy = { kind, name, origin, matches, triggers, context, params, rules, exemptions, expressions };
    const guarantees = this.guarantees(base);
    return { ...policy, overTime, guarantees, variables, when, definition, options };
  }

  private complain(code: string, origin: Origin, message: string, offset?: number): void {
    this.problems.push(diagnosticAt(code, origin, message, offset));
  }

  private entries<K extends 'rules' | 'overTime' | 'guarantees'>(list: K): SpecEntry<NonNullable<Spec[K]>[number]>[] {
    const { spec, origin } = this.definition;
    return (spec[list] ?? []).map((entry, index) => ({ spec: entry, origin: below(origin, list, index) }));
  }

  private checkIds(what: string, entries: readonly SpecEntry<{ id: string }>[]): void {
    const named = entries.map(({ spec, origin }) => ({ name: spec.id, origin: below(origin, 'id') }));
    this.problems.push(...repeats(what, named));
  }

  /** A guarantee is about one state of the object, so it reads nothing of a write. */
  private guarantees(base: PolicyEnvironment): CompiledGuarantee[] {
    const entries = this.entries('guarantees');
    this.checkIds('a guarantee', entries);
    return entries.flatMap(({ spec, origin }) => {
      const at = below(origin, 'holds');
      const holds = base.withTransition(false).compile(spec.holds, at, BOOL);
      const other = [...(holds?.reads ?? [])].find((name) => name !== 'self' && name !== 'params');
      if (other) this.complain('expression', at, `a guarantee reads only self and params, not ${other}`);
      return holds ? { id: spec.id, holds, origin } : [];
    });
  }

  private parsed<T>(result: T[] | PathMistake, origin: Origin): T[] {
    if (Array.isArray(result)) return result;
    this.complain('path', origin, result.message, result.offset);
    return [];
  }

  private expression(
    environment: PolicyEnvironment,
    role: ExpressionInfo['role'],
    written: string | undefined,
    origin: Origin,
    owner: Owner,
  ): Expression | undefined {
    if (written === undefined) return undefined;
    const text = this.options.replacements.findLast((other) => sameOrigin(other.origin, origin))?.text ?? written;
    this.expressions.set(origin, { role, text, ...owner, origin });
    return environment.compile(
      text,
      origin,
      { rule: BOOL, when: BOOL, messageExpression: STRING, variable: undefined }[role],
    );
  }

  private variables(
    base: PolicyEnvironment,
    specs: readonly VariableSpec[] | null | undefined,
    parent: Origin,
    owner: Owner,
  ): { environment: PolicyEnvironment; variables: CompiledVariable[] } {
    let environment = base;
    const variables: CompiledVariable[] = [];
    specs?.forEach(({ name, expression: text }, slot) => {
      const origin = below(parent, 'variables', slot);
      if (`variables.${name}` in environment.names) {
        this.complain('duplicate', below(origin, 'name'), `there is already a variable named "${name}"`);
      }
      const expression = this.expression(environment, 'variable', text, below(origin, 'expression'), {
        ...owner,
        variable: name,
      });
      const variable = expression && { ...expression, name };
      if (variable) variables.push(variable);
      environment = environment.withVariable(name, owner.rule === undefined ? 'policy' : 'rule', slot, variable);
    });
    return { environment, variables };
  }

  private readExemptions(): void {
    const { name, actions, exemptions } = this.definition;
    const ids = new Set(actions.keys());
    this.checkIds('an exemption', exemptions);
    for (const { spec: exemption, origin } of exemptions) {
      const { id, rules, reason } = exemption;
      rules.forEach((rule, index) => {
        if (ids.has(rule)) return;
        this.complain(
          'exemption',
          below(origin, 'rules', index),
          `${name} has no rule "${rule}"${suggestOrList(rule, [...ids])}`,
        );
      });
      const expires = exemption.expires === undefined ? undefined : parseExpiry(exemption.expires);
      if (Number.isNaN(expires)) {
        this.complain(
          'exemption',
          below(origin, 'expires'),
          `"${exemption.expires}" is not a time like 2030-01-31T12:00:00Z, or a date`,
        );
      }
      const info = { policy: name, id, rules, reason, expires, origin };
      this.exemptions.push(info);
      const entry = { info, when: exemption.when, at: below(origin, 'when') };
      for (const rule of new Set(rules)) this.exemptionsOf.set(rule, [...(this.exemptionsOf.get(rule) ?? []), entry]);
    }
  }

  private ruleEnvironment(
    base: PolicyEnvironment,
    spec: RuleSpec,
    steps: readonly PathStep[],
    origin: Origin,
  ): PolicyEnvironment {
    const { kind, spec: policy } = this.definition;
    const known = (policy.match ?? []).map((match) => match.kind);
    spec.kinds?.forEach((name, index) => {
      if (known.length === 0 || known.includes(name) || known.includes('*')) return;
      this.complain(
        'match',
        below(origin, 'kinds', index),
        `the policy does not match ${name}${suggestOrList(name, known)}`,
      );
    });
    if (kind === 'StatusPolicy') return base.withTransition(spec.optionalOldSelf ?? false);
    if (spec.scope !== 'set') return base.withObject();
    if (steps.length > 0)
      this.complain('path', below(origin, 'path'), 'a rule with scope: set has no self, so it takes no path');
    return base;
  }

  private rule(
    base: PolicyEnvironment,
    shared: Pick<CompiledPolicy, 'variables' | 'when'>,
    spec: RuleSpec,
    origin: Origin,
  ): CompiledRule | undefined {
    const { id, path = '' } = spec;
    const { name, kind, actions } = this.definition;
    const steps = this.parsed(parsePath(path), below(origin, 'path'));
    const owner = { rule: id };
    const { environment, variables } = this.variables(
      this.ruleEnvironment(base, spec, steps, origin),
      spec.variables,
      origin,
      owner,
    );
    const [when, condition, messageExpression] = (['when', 'rule', 'messageExpression'] as const).map((role) =>
      this.expression(environment, role, spec[role], below(origin, role), owner),
    );
    const fieldPath = this.parsed(parseFields(spec.fieldPath ?? ''), below(origin, 'fieldPath'));
    const lifts = (this.exemptionsOf.get(id) ?? []).map(({ info, when: text, at }) => {
      const before = this.problems.length;
      const when = this.expression(environment, 'when', text, at, { exemption: info.id });
      if (info.rules.length > 1)
        for (const problem of this.problems.slice(before)) problem.message += `, for the rule ${id}`;
      return { info, when };
    });
    if (!condition) return undefined;
    const pathSlot = cached(this.pathSlots, path, () => this.pathSlots.size);
    const usesOldSelf = [condition, when].some((expression) => expression?.reads.has('oldSelf'));
    const readsOnlySelf = [...condition.reads].every(
      (read) => read === 'self' || read === 'params' || read.startsWith('variables.'),
    );
    return {
      policy: name,
      id,
      action: actions.get(id) ?? 'deny',
      namespaceActions: this.definition.namespaceActions.flatMap((limited) => {
        const [selector, action] = [selectorOf(limited.selector), limited.actions.get(id)];
        return selector && action ? { selector, action } : [];
      }),
      path,
      terminal: spec.terminal ?? false,
      inconclusive: spec.inconclusive ?? false,
      origin,
      steps,
      pathSlot,
      kinds: spec.kinds,
      onSet: spec.scope === 'set',
      variables,
      when,
      keyPath: steps.map((step) => (step.kind === 'field' ? step.name : EACH)),
      schemas: [],
      guards: [shared.when, when].filter((guard) => guard !== undefined),
      definitions: [...shared.variables, ...variables],
      params: this.definition.params,
      condition,
      message: spec.message,
      messageExpression: messageExpression?.readsSecret ? undefined : messageExpression,
      secretMessage: messageExpression?.readsSecret ? messageExpression.origin : undefined,
      reason: spec.reason ?? 'FieldValueInvalid',
      fieldPath,
      ...transitionOf(usesOldSelf, spec.optionalOldSelf),
      ratchet: kind === 'StatusPolicy' && (spec.ratchet ?? readsOnlySelf),
      scan: spec.scan,
      exemptions: lifts,
    };
  }
}

/** Milliseconds since the epoch, or NaN. */
function parseExpiry(text: string): number {
  return parseTime(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00:00Z` : text) ?? Number.NaN;
}
