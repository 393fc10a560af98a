// Runs the x-kubernetes-validations rules over one object.

import { isObject, type Profile, profileOf } from '../../../model/index.js';
import {
  COST_EXCEEDED,
  Failure,
  goQuote,
  Meter,
  NoSuchOverload,
  Optional,
  trimSpace,
  type Value,
} from '../../cel/index.js';
import { usableMessage } from '../../rule/index.js';
import { type CrdRule, nodeValue, type SchemaNode, type ValidationRule } from '../../schema/index.js';
import { compilerFor, type PreparedRule, type RuleFailure, type RunnableRule } from '../expression/expressions.js';
import { parseFieldPath } from '../expression/field-path.js';
import { failsForWantOfType, NO_DECLARED_TYPE, typeOnWrite } from '../expression/self-type.js';
import {
  at,
  causeText,
  childPath,
  duplicate,
  type Fault,
  type FieldFault,
  forbidden,
  invalid,
  OMITTED,
  required,
} from '../faults.js';
import type { RuleEvaluation, RuleObserver, RuleScope } from '../types.js';
import type { Pair } from './pairing.js';

export const OBJECT_COST_BUDGET = 10_000_000;
export const COMPILE_ERROR = 'rule compile error';
const NO_FURTHER = 'no further validation rules will be run';
const OUT_OF_BUDGET = `failed due to running out of cost budget, ${NO_FURTHER}`;
const NO_OLD_SELF = new Failure('no such attribute(s): oldSelf');

const preparedRules = new WeakMap<SchemaNode, readonly PreparedRule[]>();

/** A node's rules, compiled on first use. There are none where the server would skip them. */
function prepare(node: SchemaNode): readonly PreparedRule[] {
  let prepared = preparedRules.get(node);
  if (prepared === undefined) {
    const compiler = compilerFor(node, typeOnWrite(node));
    const written = node.rules.filter(({ entry }) => trimSpace(entry.rule) !== '');
    prepared = compiler ? written.map((rule) => compiler.rule(rule)) : [];
    preparedRules.set(node, prepared);
  }
  return prepared;
}

/** The rules that a write runs at a node, and that compile. */
export function rulesRunAt(node: SchemaNode): RunnableRule[] {
  return prepare(node).filter((rule) => rule.failure === undefined);
}

export interface RunOptions {
  ratchet: boolean;
  budget?: number;
  observe?: RuleObserver | undefined;
  replacements?: ReadonlyMap<CrdRule, PreparedRule> | undefined;
}

/** An expression that a value reached and that does not compile. */
export interface BrokenRule {
  rule: CrdRule;
  failure: RuleFailure;
  /** A broken messageExpression has none. */
  fault?: FieldFault;
}

/** One value that rules run on. */
interface Site {
  path: string;
  /** The schema's type, which most causes show in place of the value. */
  type: string;
  value: unknown;
  profile: Profile;
  /** The value's pair, or else that of its nearest paired parent. */
  anchor: Pair | undefined;
  old: unknown;
  scope: RuleScope;
}

function describe({ message, rule }: ValidationRule): string {
  return trimSpace(message ?? rule);
}

function faultFor({ reason }: ValidationRule, { type, value, profile }: Site, text: string): Fault {
  if (reason === 'FieldValueForbidden') return forbidden(text);
  if (reason === 'FieldValueRequired') return required(text);
  const showing = (shown: unknown): Fault =>
    reason === 'FieldValueDuplicate' ? duplicate(shown) : invalid(shown, text);
  const withType = showing(type);
  const withValue = showing(type === 'object' || type === 'array' ? OMITTED : value);
  const wordings = { goSyntax: withType.message, json: withType.message, ruleValues: withValue.message };
  return { ...(profile.ruleValuesShown ? withValue : withType), wordings };
}

/** The server's words for a rule that could not be evaluated, up to the rule's own message. */
function errorText(failure: Failure): string {
  const { message } = failure;
  if (failure === COST_EXCEEDED) return `'${message}': ${NO_FURTHER} due to call cost exceeds limit for rule: `;
  if (!(failure instanceof NoSuchOverload)) return `${message} evaluating rule: `;
  return `'${message}': call arguments did not match a supported operator, function or macro signature for rule: `;
}

/** The server unwraps an optional variable as it reads it. That strips the schema, and garbles an error. */
function withOptionalOld({ scope: { self, oldSelf }, old }: Site): RuleScope {
  if (oldSelf === NO_OLD_SELF) return { self, oldSelf: Optional.none };
  let bare = typeof old === 'object' ? old : oldSelf;
  if (oldSelf instanceof Failure) {
    bare = new Failure(`unsupported conversion to ref.Val: (*errors.errorString)${oldSelf.message}`);
  }
  return { self, oldSelf: Optional.of(bare as Value) };
}

export class RuleRun {
  readonly faults: FieldFault[] = [];
  readonly warnings: string[] = [];
  readonly broken: BrokenRule[] = [];
  /** Negative once no more rules may run. */
  budget: number;
  /** Leads to the value that is being visited. */
  private readonly keys: (string | number)[] = [];

  constructor(private readonly options: RunOptions) {
    this.budget = options.budget ?? OBJECT_COST_BUDGET;
  }

  get observed(): boolean {
    return this.options.observe !== undefined;
  }

  visit(value: unknown, node: SchemaNode | undefined, path: string, pair?: Pair, parent?: Pair): this {
    if (node === undefined || value === null || this.budget < 0) return this;
    const anchor = pair ?? parent;
    if (node.hasRules) {
      // The top `kind` and `apiVersion` are never ratcheted.
      const ratchets = this.options.ratchet && path !== 'kind' && path !== 'apiVersion';
      this.runAt(value, pair?.old ?? undefined, node, path, ratchets ? anchor : undefined);
    }
    if (Array.isArray(value)) {
      if (!node.items?.leadsToRules) return this;
      for (let index = 0; index < value.length; index++) {
        this.keys.push(index);
        this.visit(value[index], node.items, `${path}[${index}]`, pair?.index(index), anchor);
        this.keys.pop();
      }
    } else if (isObject(value)) {
      for (const key of Object.keys(value)) {
        const property = node.property(key);
        const child = property ?? node.values;
        if (!child?.leadsToRules) continue;
        this.keys.push(key);
        this.visit(value[key], child, property ? childPath(path, key) : `${path}[${key}]`, pair?.key(key), anchor);
        this.keys.pop();
      }
    }
    return this;
  }

  private runAt(value: unknown, old: unknown, node: SchemaNode, path: string, anchor: Pair | undefined): void {
    const { replacements, observe } = this.options;
    const rules = replacements ? prepare(node).map((one) => replacements.get(one.declared) ?? one) : prepare(node);
    const { type = '' } = node.keywords;
    if (rules.length === 0) {
      const detail = `rule compiler initialization error: ${NO_DECLARED_TYPE}`;
      if (failsForWantOfType(node)) this.faults.push(at(path, invalid(type, detail), [...this.keys]));
      return;
    }
    // A messageExpression sees `oldSelf` only if some rule of the node names it.
    const seesOld = old !== undefined && rules.some(({ usesOldSelf }) => usesOldSelf);
    const self = nodeValue(value, node);
    const oldSelf = seesOld ? nodeValue(old, node) : NO_OLD_SELF;
    const site: Site = {
      path,
      type,
      value,
      profile: profileOf(node.origin.kubeVersion),
      anchor,
      old,
      scope: { self, oldSelf },
    };
    if (this.budget === 0) this.stop(site, `validation ${OUT_OF_BUDGET}`);
    for (const rule of rules) {
      if (this.budget < 0) return;
      if (!rule.failure && rule.needsOld && old === undefined) continue;
      const warned = this.warnings.length;
      const outcome = this.run(rule, site);
      const ratcheted = this.warnings.length > warned;
      observe?.({
        rule: rule.declared,
        outcome,
        ratcheted,
        self: value,
        oldSelf: old,
        field: path,
        keys: [...this.keys],
      });
    }
  }

  private invalid({ path, type }: Site, detail: string): FieldFault {
    return at(path, invalid(type, detail), [...this.keys]);
  }

  private stop(site: Site, detail: string): void {
    this.faults.push(this.invalid(site, detail));
    this.budget = -1;
  }

  private run(rule: PreparedRule, site: Site): RuleEvaluation['outcome'] {
    if (rule.failure) {
      const fault = this.invalid(site, `${COMPILE_ERROR}: ${rule.failure.detail}`);
      this.faults.push(fault);
      this.broken.push({ rule, failure: rule.failure, fault });
      return 'errored';
    }
    const meter = new Meter();
    const result = rule.condition.program.run(rule.optionalOldSelf ? withOptionalOld(site) : site.scope, meter);
    this.budget -= meter.cost;
    if (this.budget < 0) this.stop(site, `validation ${OUT_OF_BUDGET}`);
    else if (result instanceof Failure) {
      const summary = errorText(result);
      this.faults.push({ ...this.invalid(site, summary + describe(rule.entry)), code: 'rule-error', summary });
      if (result === COST_EXCEEDED) this.budget = -1;
    } else if (result === true) return 'passed';
    else return this.fail(rule, site);
    return 'errored';
  }

  private fail(rule: RunnableRule, site: Site): 'failed' {
    const { entry, ratchet } = rule;
    const suffix = entry.fieldPath === undefined ? undefined : parseFieldPath(entry.fieldPath, rule.schema);
    // The path is joined as one name, so a map key comes out as `spec.ports.[http]`.
    const field = suffix?.ok ? childPath(site.path, suffix.text) : site.path;
    const fault = at(field, this.explain(rule, site), [...this.keys, ...(suffix?.ok ? suffix.names : [])]);
    if (ratchet && site.anchor?.unchanged) this.warnings.push(causeText(fault));
    else this.faults.push(fault);
    return 'failed';
  }

  private explain(rule: RunnableRule, site: Site): Fault {
    const { entry, compiler } = rule;
    const { type, scope } = site;
    const fallback = entry.message === undefined ? `failed rule: ${describe(entry)}` : describe(entry);
    const source = entry.messageExpression;
    if (source === undefined) return faultFor(entry, site, fallback);
    const { program, failure } = compiler.expression(source, 'messageExpression', entry.optionalOldSelf);
    if (failure) {
      this.broken.push({ rule, failure });
      return faultFor(entry, site, fallback);
    }
    const meter = new Meter();
    // Here `oldSelf` is the bare old value even when it was declared optional, so `oldSelf.hasValue()` is an error.
    const result = program.run(scope, meter);
    this.budget -= meter.cost;
    if (this.budget < 0) return invalid(type, `messageExpression evaluation ${OUT_OF_BUDGET}`);
    if (result !== COST_EXCEEDED) return faultFor(entry, site, usableMessage(result) ?? fallback);
    this.budget = -1;
    return invalid(type, `${NO_FURTHER} due to call cost exceeds limit for messageExpression: ${goQuote(source)}`);
  }
}
