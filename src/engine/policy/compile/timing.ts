// The part of an `overTime` entry that an ordinary rule lacks: which of the three kinds it is, and its thresholds.

import {
  below,
  type Diagnostic,
  diagnosticAt,
  listed,
  type Origin,
  own,
  parseDuration,
  stringifyJson,
  suggestOrList,
} from '../../../model/index.js';
import { clausesOf } from '../../rule/index.js';
import type { Definition } from '../format/definitions.js';
import type { OverTimeSpec } from '../format/schema.js';
import type { CompiledRule, OverTimeRule, Timing } from './compiled.js';

const KINDS = ['within', 'atMost', 'eventually'] as const;
/** What only a write has. */
const OF_A_WRITE = ['oldSelf', 'oldObject', 'request'];
const PARAM = 'params.';

/** Undefined once it has recorded why the entry has no timing. A threshold may be written `params.NAME`. */
export function compileTiming(
  spec: OverTimeSpec,
  { params, spec: policy }: Definition,
  origin: Origin,
  problems: Diagnostic[],
): Timing | undefined {
  const before = problems.length;
  const complain = (at: Origin, message: string, within?: 'key'): number => {
    problems.push(diagnosticAt('over-time', at, message, within));
    return 0;
  };
  const threshold = (
    written: unknown,
    at: Origin,
    wanted: string,
    read: (value: unknown) => number | undefined,
  ): number => {
    if (typeof written !== 'string' || !written.startsWith(PARAM))
      return read(written) ?? complain(at, `must be ${wanted}, or params.NAME`);
    const name = written.slice(PARAM.length);
    const value = own(params, name);
    if (value === undefined)
      return complain(at, `spec.params has no "${name}"${suggestOrList(name, Object.keys(params))}`);
    return read(value) ?? complain(at, `the param "${name}" must be ${wanted}, not ${stringifyJson(value)}`);
  };
  const duration = (written: string, ...keys: string[]): number =>
    threshold(written, below(origin, ...keys), 'a duration such as 30s, 5m or 1h30m', (value) => {
      const millis = typeof value === 'string' ? parseDuration(value) : undefined;
      // With a limit of 0, `within` would be an ordinary rule and `atMost` would count nothing.
      return millis !== undefined && (millis >= 1 || keys[0] === 'grace') ? Math.round(millis) : undefined;
    });

  const { within, atMost, eventually, grace } = spec;
  const [kind, another] = KINDS.filter((key) => spec[key] !== undefined);
  if (!kind) complain(origin, `needs one of ${listed(KINDS, 'or')}`);
  if (another) complain(below(origin, another), `an entry cannot have both "${kind}" and "${another}"`, 'key');
  if (grace !== undefined && !eventually) complain(below(origin, 'grace'), 'goes only with eventually', 'key');
  if (eventually && spec.when === undefined && policy.when === undefined)
    complain(
      below(origin, 'eventually'),
      'needs a "when", whose end is the deadline; for a fixed time, use within',
      'key',
    );
  for (const key of ['optionalOldSelf', 'ratchet'] as const)
    if (spec[key] && !atMost) complain(below(origin, key), 'goes only with atMost, which judges writes', 'key');

  let timing: Timing;
  if (atMost) {
    const times = threshold(atMost.times, below(origin, 'atMost', 'times'), 'a whole number, 0 or more', (value) =>
      typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined,
    );
    timing = { kind: 'atMost', times, per: duration(atMost.per, 'atMost', 'per') };
  } else if (within === undefined) timing = { kind: 'eventually', grace: duration(grace ?? '0', 'grace') };
  else timing = { kind: 'within', within: duration(within, 'within') };
  return problems.length > before ? undefined : timing;
}

/** `within` and `eventually` judge a state, often when nothing was written, so nothing that they run may read a write. */
export function overTimeRule(rule: CompiledRule, timing: Timing, problems: Diagnostic[]): OverTimeRule {
  if (timing.kind === 'atMost') return { ...rule, timing };
  for (const expression of [...clausesOf(rule), rule.messageExpression]) {
    const name = OF_A_WRITE.find((one) => expression?.reads.has(one));
    if (!expression || !name) continue;
    const message = `reads ${name}, but the ${timing.kind} rule ${rule.id} judges a state and not a write; only atMost may`;
    problems.push(diagnosticAt('over-time', expression.origin, message));
  }
  return { ...rule, timing, ratchet: false };
}
