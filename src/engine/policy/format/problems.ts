import { cached, type Diagnostic, diagnosticAt, type Origin, positionOf } from '../../../model/index.js';

/** One problem for each name that an earlier one in the list already has. */
export function repeats(what: string, named: readonly { name: string; origin: Origin }[]): Diagnostic[] {
  const firsts = new Map<string, Origin>();
  return named.flatMap(({ name, origin }) => {
    const first = cached(firsts, name, () => origin);
    if (first === origin) return [];
    const { file } = first.source;
    const line = positionOf({ at: first })?.line;
    const where = line === undefined ? '' : `, at ${file}:${line}`;
    return [diagnosticAt('duplicate', origin, `there is already ${what} named "${name}"${where}`)];
  });
}
