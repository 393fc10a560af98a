// What a timeline shows of an object: the fields that its policies read, and its conditions.

import {
  distinctBy,
  type KubeObject,
  listAt,
  type PathPattern,
  type PathStep,
  truncate,
} from '../../../model/index.js';
import { type CompiledPolicy, type CompiledRule, itemsAt } from '../../policy/index.js';
import { matchesKind } from '../objects.js';
import { textAt } from './observation.js';
import type { LaneSpan, TimelineLane } from './types.js';

export type LaneValue = Omit<TimelineLane, 'spans'> & Omit<LaneSpan, 'from' | 'to'>;

export const LONGEST_LABEL = 200;
/** Words that name a fault, in a value or in the type of a condition. */
const FAULT = /(?:Degraded|Blocked|Failed|Failing|Failure|Error|Pressure|Unavailable|Unhealthy|Stalled|Lost)$/i;
const UNDER_WAY = /(?:Progressing|Reconciling|Pending|Unknown)$/i;
/** These name the object, or have lanes of their own kind. */
const NO_LANE = /^(?:apiVersion$|kind$|metadata\.(?!generation$)|status\.conditions\[)/;

function patternsOf(rule: CompiledRule): PathPattern[] {
  const fields = (names: readonly string[]): PathStep[] => names.map((name) => ({ kind: 'field', name, offset: 0 }));
  const last = rule.steps.at(-1);
  const keys = last?.kind === 'keyed' ? last.keys.map(({ name }) => name) : [];
  const read = [...rule.guards, rule.condition, ...rule.definitions]
    .flatMap((expression) => expression.references)
    .flatMap(({ names: [root, ...names] }) => {
      if (root === 'object' || root === 'oldObject') return [fields(names)];
      const isOwn = (root === 'self' || root === 'oldSelf') && !keys.includes(names[0] ?? '');
      return isOwn ? [[...rule.steps, ...fields(names)]] : [];
    });
  return [[...rule.steps, ...fields(rule.fieldPath)], ...read];
}

export function toneOf(label: string): LaneSpan['tone'] {
  if (FAULT.test(label)) return 'bad';
  if (UNDER_WAY.test(label)) return 'moving';
  return ['', '0', 'false'].includes(label) ? 'zero' : 'plain';
}

function conditionLane(condition: unknown): LaneValue {
  const name = textAt(condition, 'type');
  const label = textAt(condition, 'status');
  const look = { name, field: `status.conditions[type=${name}]`, label, detail: textAt(condition, 'reason') };
  const meaning = toneOf(name);
  if (label === 'True') return { ...look, group: 'condition', tone: meaning };
  const whenFalse = meaning === 'plain' && /(?:Available|Ready|Healthy)$/.test(name) ? 'bad' : 'zero';
  return { ...look, group: 'condition', tone: label === 'False' ? whenFalse : 'moving' };
}

/** `status.members[name=a].role` becomes `a role`. */
export function laneName(field: string): string {
  const keys = Array.from(field.matchAll(/\[(?:\w+=)?([^\]]*)\]/g), ([, key]) => key);
  const rest = field.slice(field.lastIndexOf(']') + 1).replace(/^(?:status)?\./, '');
  return [...keys, rest].join(' ').trim();
}

export function laneReader(policies: readonly CompiledPolicy[]): (object: KubeObject) => LaneValue[] {
  const readers = policies.map((policy) => {
    const all = [...policy.rules, ...policy.overTime].flatMap((rule) => patternsOf(rule));
    const patterns = distinctBy(all, (steps) => JSON.stringify(steps.map((step) => ({ ...step, offset: 0 }))));
    return { policy, patterns };
  });
  return (object) => {
    const values = readers
      .filter(({ policy }) => matchesKind(policy, object))
      .flatMap(({ patterns }) => patterns.flatMap((steps) => itemsAt(steps, object, undefined, false)))
      .filter((item) => !item.problem && typeof item.value !== 'object' && !NO_LANE.test(item.field()))
      .map((item): LaneValue => {
        const label = truncate(String(item.value), LONGEST_LABEL);
        const field = item.field();
        return { group: 'field', name: laneName(field), field, label, detail: '', tone: toneOf(label) };
      });
    return [...values, ...listAt(object.status, 'conditions').map(conditionLane)];
  };
}
