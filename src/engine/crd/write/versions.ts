// The warning that a deprecated version gives, which names the best version to move to.
import type { CrdVersion } from '../definition/model.js';

/** Positive if `a` is preferred: stable over beta over alpha, then higher numbers, then any other name in order. */
function comparePriority(a: string, b: string): number {
  const [x, y] = [a, b].map((name) => /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(name));
  if (!x || !y) return x ? 1 : y ? -1 : Number(a < b) - Number(a > b);
  const stability = (level: string | undefined): number => ['alpha', 'beta', undefined].indexOf(level);
  return stability(x[2]) - stability(y[2]) || Number(x[1]) - Number(y[1]) || Number(x[3] ?? 0) - Number(y[3] ?? 0);
}

export function deprecationWarnings(used: CrdVersion, all: readonly CrdVersion[]): string[] {
  const { kind } = used;
  const { name, deprecated, deprecationWarning } = used.definition;
  if (!deprecated) return [];
  const [best] = all
    .filter(
      ({ definition }) => definition.served && !definition.deprecated && comparePriority(definition.name, name) > 0,
    )
    .sort((a, b) => comparePriority(b.definition.name, a.definition.name));
  return [
    deprecationWarning ?? `${used.apiVersion} ${kind} is deprecated${best ? `; use ${best.apiVersion} ${kind}` : ''}`,
  ];
}
