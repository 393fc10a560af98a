// Where a Secret holds its values.
import { isObject } from './json.js';
import { type KubeObject, kindOf } from './object.js';

/** Tools copy the values into annotations, as `kubectl apply` does into `last-applied-configuration`. */
export const SECRET_PATHS: readonly (readonly string[])[] = [['data'], ['stringData'], ['metadata', 'annotations']];

/** What is shown in place of a value. */
export const FROM_A_SECRET = '(from a Secret)';

/** Matches the name of each of those fields, and of anything in them. */
export const SECRET_FIELD: RegExp = new RegExp(`^(?:${SECRET_PATHS.map((path) => path.join('\\.')).join('|')})\\b`);

export function isSecret(object: KubeObject | null): boolean {
  return object?.kind === 'Secret' && ['', '*'].includes(kindOf(object).group);
}

/** A Secret with its values emptied and their keys in place, but for those that `keeps` takes. Any other object as it is. */
export function withoutSecretValues(object: KubeObject, keeps?: (path: readonly string[]) => boolean): KubeObject {
  const emptied = (value: unknown, [name, ...rest]: readonly string[], path: readonly string[]): unknown => {
    if (!isObject(value)) return value;
    if (name !== undefined) return name in value ? { ...value, [name]: emptied(value[name], rest, path) } : value;
    return Object.fromEntries(Object.keys(value).map((key) => [key, keeps?.([...path, key]) ? value[key] : '']));
  };
  return isSecret(object)
    ? (SECRET_PATHS.reduce<unknown>((one, path) => emptied(one, path, path), object) as KubeObject)
    : object;
}
