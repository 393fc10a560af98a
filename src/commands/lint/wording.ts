// How findings spell fields, rules and numbers.
import { canonical } from '../../engine/cel/index.js';
import type { CrdModel } from '../../engine/crd/index.js';
import { clausesOf, type RuleClause } from '../../engine/rule/index.js';
import type { CrdRule } from '../../engine/schema/index.js';
import { type Diagnostic, type KeyPath, pathText } from '../../model/index.js';
import type { AdmissionRule } from './admission-rules.js';
import type { Report } from './check.js';
import { sharesSchema } from './versions.js';

/** A field of an object, in a sentence. */
export function named(path: KeyPath | string): string {
  const text = typeof path === 'string' ? path : pathText(path);
  return text === '' ? 'the whole object' : `\`${text}\``;
}

export function grouped(count: number | bigint): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function percent(part: bigint, whole: bigint): string {
  return `${Number((part * 1000n) / whole) / 10}%`;
}

export function keysText(keys: KeyPath): string {
  let text = '';
  let isName = false;
  for (const key of keys) {
    text += isName || typeof key === 'number' || /[./]/.test(key) ? `[${key}]` : `${text && '.'}${key}`;
    isName = !isName && key === 'properties';
  }
  return text;
}

/** Spells places in a CRD as the server does. It has one name for a schema that every version shares. */
export function crdFields(model: CrdModel): (keys: KeyPath) => string {
  return (keys) => {
    const inSchema = keys[1] === 'versions' && keys[3] === 'schema';
    return keysText(inSchema && sharesSchema(model) ? ['spec', 'validation', ...keys.slice(4)] : keys);
  };
}

export function spanOf(source: string): { start: number; end: number } {
  return { start: 0, end: source.trimEnd().length };
}

/** A rule, as the subject of a sentence. */
export function ruleName(rule: CrdRule | AdmissionRule): string {
  return 'owner' in rule ? rule.name : `a rule on ${named(rule.field)}`;
}

/** Points at one expression of a policy's rule or a VAP's: its condition, a guard or a variable. */
export function aboutClause(rule: AdmissionRule, wanted: RuleClause = rule.condition): Omit<Report, 'message'> {
  const { condition, definitions, field } = rule;
  const { origin, program } =
    [...clausesOf(rule), ...definitions].find((one) => one.program === wanted.program) ?? condition;
  const text = condition.program.source;
  const identity = `${field} ${canonical(text)}`;
  return { source: origin.source, keys: origin.path, path: field, span: spanOf(program.source), rule: text, identity };
}

/** The parts of a report that say which rule it is about. */
export function aboutRule(rule: CrdRule | AdmissionRule, detail = ''): Omit<Report, 'message'> {
  if ('owner' in rule) return aboutClause(rule);
  const { keys, field, entry } = rule;
  const identity = [field, canonical(entry.rule), detail].join(' ');
  return { keys: [...keys, 'rule'], path: field, span: spanOf(entry.rule), identity };
}

/** Reports a diagnostic from the policy compiler. The lines of its message after the first become notes. */
export function reportOf({
  message: text,
  at,
  field = pathText(at?.path ?? []),
  notes = [],
  help,
}: Diagnostic): Report {
  const [message = '', ...rest] = text.split('\n');
  return {
    message,
    notes: [...rest, ...notes],
    help,
    field,
    source: at?.source,
    keys: at?.path ?? [],
    span: at?.span,
    identity: text,
  };
}
