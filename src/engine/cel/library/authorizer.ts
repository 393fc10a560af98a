// The `authorizer` of admission policies: a builder for one authorization check, and its decision.

import { nameChecks } from '../../../model/index.js';
import { BOOL, objectType, STRING, type Type } from '../types.js';
import { sizeOf } from '../values/collections.js';
import { Failure, NO_SUCH_OVERLOAD, type Result, type Value } from '../values/model.js';
import { method, type Overload, type Pricing } from './overload.js';
import { LibraryValue } from './value.js';

/** What is asked: about a `path`, or else about a resource. Without a `serviceAccount`, of the request's user. */
export interface AccessCheck {
  serviceAccount?: { namespace: string; name: string };
  verb?: string;
  path?: string;
  group?: string;
  resource?: string;
  subresource?: string;
  namespace?: string;
  name?: string;
}

export type Authorize = (check: AccessCheck) => { allowed: boolean; reason: string } | Failure;

const typeNamed = <V>(name: string): Type<V> => objectType(`kubernetes.authorization.${name}`);
export const AUTHORIZER: Type<CheckBuilder> = typeNamed('Authorizer');
export const RESOURCE_CHECK: Type<CheckBuilder> = typeNamed('ResourceCheck');
const PATH_CHECK = typeNamed<CheckBuilder>('PathCheck');
const GROUP_CHECK = typeNamed<CheckBuilder>('GroupCheck');
const DECISION = typeNamed<AccessDecision>('Decision');

abstract class AuthorizerValue extends LibraryValue {
  override equals(): Failure {
    return NO_SUCH_OVERLOAD;
  }
  toPlain(): string {
    return this.typeName;
  }
}

export class CheckBuilder extends AuthorizerValue {
  constructor(
    type: Type,
    readonly authorize: Authorize,
    readonly check: AccessCheck,
  ) {
    super(type);
  }
  with(type: Type, more: AccessCheck): CheckBuilder {
    return new CheckBuilder(type, this.authorize, { ...this.check, ...more });
  }
}

class AccessDecision extends AuthorizerValue {
  constructor(
    readonly allowed: boolean,
    readonly reason: string,
  ) {
    super(DECISION);
  }
}

function decide({ authorize, check }: CheckBuilder, verb: string): Result {
  const answer = authorize({ ...check, verb });
  return answer instanceof Failure ? answer : new AccessDecision(answer.allowed, answer.reason);
}

function serviceAccount(builder: CheckBuilder, namespace: string, name: string): Result {
  if (nameChecks.dns1123Subdomain(name).length > 0) return new Failure('Invalid service account name');
  if (nameChecks.dns1123Label(namespace).length > 0) return new Failure('Invalid service account namespace');
  return builder.with(AUTHORIZER, { serviceAccount: { namespace, name } });
}

function setter(from: Type<CheckBuilder>, key: keyof AccessCheck, to: Type, required = false): Overload {
  return method(key, [from, STRING], to, (builder, text) =>
    required && text.trim() === '' ? new Failure(`${key} must not be empty`) : builder.with(to, { [key]: text }),
  );
}

/** It allows two checks in one expression. */
const CHECK: Pricing = { cost: () => 350_000 };

/** A list, a pass over the text, and a requirement for every two characters. */
const SELECTOR: Pricing = {
  cost: (_builder: Value, text: Value) => 10 + Math.ceil(sizeOf(text) * 0.1) + Math.ceil(sizeOf(text) * 0.5) * 50,
};

export function authorizer(withSelectors: boolean): Overload[] {
  const selectors = withSelectors ? ['fieldSelector', 'labelSelector'] : [];
  return [
    method('serviceAccount', [AUTHORIZER, STRING, STRING], AUTHORIZER, serviceAccount),
    setter(AUTHORIZER, 'path', PATH_CHECK, true),
    setter(AUTHORIZER, 'group', GROUP_CHECK),
    setter(GROUP_CHECK, 'resource', RESOURCE_CHECK, true),
    ...(['subresource', 'namespace', 'name'] as const).map((key) => setter(RESOURCE_CHECK, key, RESOURCE_CHECK)),
    // RBAC takes no notice of selectors.
    ...selectors.map((name) => method(name, [RESOURCE_CHECK, STRING], RESOURCE_CHECK, (same) => same, SELECTOR)),
    method('check', [PATH_CHECK, STRING], DECISION, decide, CHECK),
    method('check', [RESOURCE_CHECK, STRING], DECISION, decide, CHECK),
    method('allowed', [DECISION], BOOL, ({ allowed }) => allowed),
    method('reason', [DECISION], STRING, ({ reason }) => reason),
    method('errored', [DECISION], BOOL, () => false),
    method('error', [DECISION], STRING, () => ''),
  ];
}
