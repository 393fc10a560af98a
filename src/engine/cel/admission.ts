// The environment of an admission policy's expressions.
import type { KubeVersion } from '../../model/index.js';
import { type Environment, environmentFor } from './environment.js';
import { authorizer } from './library/authorizer.js';

const built = new Map<Environment, Environment>();

export function admissionEnvironment(version: KubeVersion | undefined): Environment {
  const base = environmentFor(version);
  let environment = built.get(base);
  if (!environment) {
    const functions = new Map(base.functions);
    for (const overload of authorizer(base.profile.authorizerSelectors))
      functions.set(overload.name, [...(functions.get(overload.name) ?? []), overload]);
    // No name is escaped here, so `request.namespace` compiles on every version.
    environment = { ...base, functions, profile: { ...base.profile, reservedFieldNames: true } };
    built.set(base, environment);
  }
  return environment;
}
