// What the expressions of one policy read, and what they have cost.

import {
  FROM_A_SECRET,
  fieldOf,
  isObject,
  type JsonObject,
  type KubeObject,
  own,
  valueAt,
} from '../../../model/index.js';
import {
  type AccessCheck,
  AUTHORIZER,
  BoxedMap,
  CheckBuilder,
  COST_EXCEEDED,
  Failure,
  Meter,
  RESOURCE_CHECK,
  type Result,
  referencesIn,
  type Value,
} from '../../cel/index.js';
import { SECRET_ERROR, shownValue } from '../../rule/index.js';
import type { StatedCluster, Vap, VapExpression, VapRequest } from '../types.js';
import { operationOf } from './match.js';
import { isNamespace } from './objects.js';
import { authorizeByRbac } from './rbac.js';
import { holdsSecret, readsSecret } from './secrets.js';

/** One run of a policy: a request, converted to the version that matched, and one param. */
export interface VapInput {
  vap: Vap;
  request: VapRequest;
  cluster: StatedCluster;
  version: string;
  object: KubeObject | null;
  oldObject: KubeObject | null;
  params: KubeObject | null;
}

const OPTIONS_KINDS = { CREATE: 'CreateOptions', UPDATE: 'UpdateOptions', DELETE: 'DeleteOptions' };

class LazyMap extends BoxedMap {
  constructor(
    private readonly names: () => string[],
    private readonly get: (name: string) => Result | undefined,
  ) {
    super();
  }
  find(key: Value): Result | undefined {
    return typeof key === 'string' ? this.get(key) : undefined;
  }
  keys(): string[] {
    return this.names();
  }
  override get size(): number {
    return this.names().length;
  }
  equals(other: Value): boolean {
    return other === this;
  }
  toPlain(): string {
    return '(not shown)';
  }
}

/** As Go writes a struct whose fields are `omitempty`. */
function withoutEmpty(fields: JsonObject): JsonObject {
  const isEmpty = (value: unknown): boolean =>
    value === '' || value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}

/** The server makes one for each kind of expression, so a variable is computed, and paid for, once in each. */
export class VapActivation {
  cost = 0;
  /** What an expression read that the input does not state. An error is then no verdict. */
  needs: string | undefined;
  readonly variables: Value = new LazyMap(
    () => this.input.vap.definitions.map(({ name }) => name),
    (name) => this.variable(name),
  );
  private readonly computed = new Map<string, Result>();
  private requestFields: JsonObject | undefined;

  constructor(
    readonly input: VapInput,
    private readonly role: VapExpression['role'],
  ) {}

  evaluate(expression: VapExpression): Result {
    const meter = new Meter();
    const result = expression.program.run(this, meter);
    this.cost += meter.cost;
    const { role } = expression;
    const isShown = result instanceof Failure || role === 'messageExpression' || role === 'auditAnnotation';
    if (!isShown || result === COST_EXCEEDED || !readsSecret(expression, this.input)) return result;
    if (result instanceof Failure) return SECRET_ERROR;
    // An empty message gives way to the validation's `message`.
    return role === 'messageExpression' ? '' : result && FROM_A_SECRET;
  }

  request(): Value {
    this.requestFields ??= this.describeRequest();
    const fields = this.requestFields;
    const { userInfo } = this.input.request;
    if (userInfo?.username !== undefined) return fields as Value;
    const except = (map: Record<string, unknown>, key: string, value: () => Result): Value =>
      new LazyMap(
        () => Object.keys(map),
        (name) => (name === key ? value() : (own(map, name) as Value)),
      );
    const unknown = (): Failure => this.unstated('the user');
    return except(
      fields,
      'userInfo',
      userInfo ? () => except(fields.userInfo as KubeObject, 'username', unknown) : unknown,
    );
  }

  namespaceObject(): Result {
    const { kind, namespace: name } = this.input.request;
    if (name === '' || isNamespace(kind) || this.role === 'matchCondition') return null;
    const given = this.input.cluster.objects.namespace(name);
    if (given) return { metadata: given.metadata, spec: given.spec, status: given.status } as Value;
    const onlyKnowing = (known: string, value: Value): Value =>
      new LazyMap(
        () => [known],
        (key) => (key === known ? value : this.unstated(`the Namespace "${name}"`)),
      );
    return onlyKnowing('metadata', onlyKnowing('name', name));
  }

  authorizer(onRequest: boolean): Result {
    // The server declares it for audit annotations, and for the variables that messages read, but binds it for neither.
    if (this.role !== 'validation' && this.role !== 'matchCondition')
      return new Failure(`no such attribute(s): authorizer${onRequest ? '.requestResource' : ''}`);
    const { request, cluster } = this.input;
    const authorize = (check: AccessCheck): { allowed: boolean; reason: string } | Failure => {
      if (cluster.authorizer) return { allowed: cluster.authorizer === 'allow', reason: '' };
      const answer = authorizeByRbac(check, request.userInfo, cluster.objects);
      return typeof answer === 'string' ? this.unstated(answer) : answer;
    };
    if (!onRequest) return new CheckBuilder(AUTHORIZER, authorize, {});
    const { kind, subresource, namespace, name } = request;
    const check = { group: kind.group, resource: kind.plural, subresource, namespace, name };
    return new CheckBuilder(RESOURCE_CHECK, authorize, check);
  }

  /** The values that an expression names: null for an absent field. Nothing is evaluated. */
  valuesRead({ program }: VapExpression): Record<string, unknown> {
    const { object, oldObject, params, request, cluster } = this.input;
    const namespaceObject = cluster.objects.namespace(request.namespace);
    const roots = { object, oldObject, params, request: this.requestFields, namespaceObject };
    const values: JsonObject = {};
    for (const { names } of referencesIn(program.ast)) {
      const [root = '', ...fields] = names;
      const variable = root === 'variables' ? this.computed.get(fields[0] ?? '') : undefined;
      if (holdsSecret(names, this.input)) values[names.join('.')] = FROM_A_SECRET;
      else if (variable !== undefined) values[`variables.${fields[0]}`] = shownValue(variable);
      else if (fieldOf(roots, root) !== undefined) values[names.join('.')] = valueAt(roots, names) ?? null;
    }
    return values;
  }

  private unstated(what: string): Failure {
    this.needs ??= what;
    return new Failure(`the input does not state ${what}`);
  }

  private variable(name: string): Result | undefined {
    const expression = !this.computed.has(name) && this.input.vap.definitions.find((one) => one.name === name);
    if (!expression) return this.computed.get(name);
    const result = this.evaluate(expression);
    const value =
      result instanceof Failure
        ? new Failure(`composited variable "${name}" fails to evaluate: ${result.message}`)
        : result;
    this.computed.set(name, value);
    return value;
  }

  private describeRequest(): JsonObject {
    const { request, version } = this.input;
    const { kind, subresource, name, namespace, userInfo, dryRun } = request;
    const { group, plural: resource } = kind;
    const operation = operationOf(request);
    return {
      ...withoutEmpty({ subResource: subresource, requestSubResource: subresource, name, namespace }),
      kind: { group, version, kind: kind.kind },
      // Match conditions see the converted kind, but the resource as it was requested.
      resource: { group, version: this.role === 'matchCondition' ? kind.version : version, resource },
      requestKind: { group, version: kind.version, kind: kind.kind },
      requestResource: { group, version: kind.version, resource },
      operation,
      // A real user always has a name and a group.
      userInfo: { username: '', groups: [], ...withoutEmpty(isObject(userInfo) ? userInfo : {}) },
      dryRun,
      options: { apiVersion: 'meta.k8s.io/v1', kind: OPTIONS_KINDS[operation], ...(dryRun && { dryRun: ['All'] }) },
    };
  }
}
