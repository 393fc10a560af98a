import { below, type Diagnostic, diagnosticAt } from '../../../model/index.js';
import { BOOL } from '../../cel/index.js';
import type { Definition } from '../format/definitions.js';
import { repeats } from '../format/problems.js';
import type { CompiledGuarantee } from './compiled.js';
import type { PolicyEnvironment } from './environment.js';

/** A guarantee is about one state of the object, so it reads nothing of a write. */
export function compileGuarantees(
  { spec, origin }: Definition,
  base: PolicyEnvironment,
  problems: Diagnostic[],
): CompiledGuarantee[] {
  const entries = (spec.guarantees ?? []).map((entry, index) => ({
    ...entry,
    origin: below(origin, 'guarantees', index),
  }));
  problems.push(
    ...repeats(
      'a guarantee',
      entries.map((entry) => ({ name: entry.id, origin: below(entry.origin, 'id') })),
    ),
  );
  return entries.flatMap(({ id, holds: text, origin: at }) => {
    const holds = base.withTransition(false).compile(text, below(at, 'holds'), BOOL);
    const other = [...(holds?.reads ?? [])].find((name) => name !== 'self' && name !== 'params');
    if (other)
      problems.push(
        diagnosticAt('expression', below(at, 'holds'), `a guarantee reads only self and params, not ${other}`),
      );
    return holds ? { id, holds, origin: at } : [];
  });
}
