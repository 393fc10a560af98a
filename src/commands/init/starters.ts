// The rules that the Kubernetes API conventions suggest for a status schema, each with a test of both outcomes.

import type { SchemaNode } from '../../engine/schema/index.js';
import type { JsonObject } from '../../model/index.js';
import { DONE, isDeleting, isDone, isFailed, staysFinal } from './phases.js';

/** A write to the status, and whether it keeps the rule. `null` removes the status. */
export type StarterStep = [name: string, status: JsonObject | null, passes: boolean];

/** A test that starts from a stored status. Several may be of one rule. */
export interface Starter {
  rule: { id: string; path?: string; rule: string; message: string };
  name?: string;
  stored: JsonObject;
  steps: StarterStep[];
}

/** Of the object that the tests use. */
export const GENERATION = 2;

const [EARLIER, LATER] = ['2030-01-31T12:00:00Z', '2030-01-31T12:05:00Z'];

const isInteger = (node: SchemaNode | undefined): boolean => node?.schema.type === 'integer';
const isTime = (node: SchemaNode | undefined): boolean => node?.schema.format === 'date-time';
const kebab = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

function observedGeneration(status: SchemaNode): Starter[] {
  if (!isInteger(status.property('observedGeneration'))) return [];
  const at = (generation: number): JsonObject => ({ observedGeneration: generation });
  return [
    {
      rule: {
        id: 'generation-exists',
        path: 'status.observedGeneration',
        rule: 'self <= object.metadata.generation',
        message: 'observedGeneration is ahead of metadata.generation',
      },
      stored: at(0),
      steps: [
        ['an earlier spec', at(GENERATION - 1), true],
        ['the present spec', at(GENERATION), true],
        ['a spec that does not exist', at(GENERATION + 1), false],
      ],
    },
    {
      rule: {
        id: 'generation-only-rises',
        rule: 'self.?status.?observedGeneration.orValue(0) >= oldSelf.?status.?observedGeneration.orValue(0)',
        message: 'observedGeneration went down; re-read the object before retrying',
      },
      stored: at(GENERATION - 1),
      steps: [
        ['the controller catches up', at(GENERATION), true],
        ['it says so again', at(GENERATION), true],
        ['a stale write', at(GENERATION - 1), false],
      ],
    },
  ];
}

function transitionTimes(status: SchemaNode): Starter[] {
  const condition = status.property('conditions')?.items;
  if (!condition?.property('type') || !condition.property('status')) return [];
  if (!isTime(condition.property('lastTransitionTime'))) return [];
  const type = condition.property('type')?.schema.enum?.[0] ?? 'Ready';
  const at = (value: string, time: string): JsonObject => ({
    conditions: [{ type, status: value, lastTransitionTime: time }],
  });
  return [
    {
      rule: {
        id: 'transition-time-follows-status',
        path: 'status.conditions[type]',
        rule: 'self.?status != oldSelf.?status || self.?lastTransitionTime == oldSelf.?lastTransitionTime',
        message: 'lastTransitionTime changed, but the status of the condition did not',
      },
      stored: at('False', EARLIER),
      steps: [
        ['the condition changes', at('True', LATER), true],
        ['it is written again', at('True', LATER), true],
        ['only its time changes', at('True', EARLIER), false],
      ],
    },
  ];
}

function finalPhases(status: SchemaNode): Starter[] {
  return ['phase', 'state'].flatMap((name): Starter[] => {
    const schema = status.property(name)?.schema;
    if (schema?.type !== 'string') return [];
    // With no enum, the rule knows the usual names in any case, and the tests use two of them.
    const anyCase = schema.enum === undefined;
    const values = (schema.enum ?? ['Running', 'Completed']).filter((value) => typeof value === 'string');
    const done = values.filter(isDone);
    // Failed is final only for work that can also end well. A service may recover from it.
    const final = done.length > 0 ? [...done, ...values.filter(isFailed)] : [];
    const open = values.find((value) => value !== '' && !final.includes(value) && !isDeleting(value));
    if (open === undefined) return [];
    const deleting = values.find(isDeleting) ?? 'Deleting';
    const rule = {
      id: `${name}-is-final`,
      rule: staysFinal(`status.${name}`, anyCase ? DONE : final, { anyCase }),
      message: `status.${name} cannot change once ${anyCase ? 'the work is over' : `it is ${final.join(' or ')}`}`,
    };
    return final.map((value) => ({
      rule,
      name: `${value} is final`,
      stored: { [name]: open },
      steps: [
        [`it becomes ${value}`, { [name]: value }, true],
        [`it stays ${value}`, { [name]: value }, true],
        [`it goes back to ${open}`, { [name]: open }, false],
        [`it becomes ${deleting}`, { [name]: deleting }, true],
      ],
    }));
  });
}

function replicaCounts(status: SchemaNode): Starter[] {
  if (!isInteger(status.property('replicas'))) return [];
  return ['readyReplicas', 'availableReplicas', 'updatedReplicas']
    .filter((name) => isInteger(status.property(name)))
    .map((name) => ({
      rule: {
        id: `${kebab(name)}-within-replicas`,
        path: 'status',
        rule: `self.?${name}.orValue(0) <= self.?replicas.orValue(0)`,
        message: `${name} is more than replicas`,
      },
      stored: { replicas: 2 },
      steps: [
        ['some of them', { [name]: 1 }, true],
        ['all of them', { [name]: 2 }, true],
        ['more than there are', { [name]: 3 }, false],
      ],
    }));
}

function endAfterStart(status: SchemaNode): Starter[] {
  const find = (...names: string[]): string | undefined => names.find((name) => isTime(status.property(name)));
  const start = find('startTime', 'startedAt', 'startTimestamp');
  const end = find('completionTime', 'completionTimestamp', 'completedAt', 'finishedAt', 'endTime');
  if (!start || !end) return [];
  return [
    {
      rule: {
        id: 'ends-after-start',
        path: 'status',
        rule: `!has(self.${start}) || !has(self.${end}) || timestamp(self.${end}) >= timestamp(self.${start})`,
        message: `${end} is before ${start}`,
      },
      stored: { [start]: EARLIER },
      steps: [
        ['it ends at once', { [end]: EARLIER }, true],
        ['it ends later', { [end]: LATER }, true],
        ['it ends before it starts', { [start]: LATER, [end]: EARLIER }, false],
      ],
    },
  ];
}

const STATUS_STAYS: Starter = {
  rule: {
    id: 'status-stays',
    rule: 'has(self.status) || !has(oldSelf.status)',
    message: 'the status was removed; re-read the object before retrying',
  },
  stored: {},
  steps: [
    ['it is written again', {}, true],
    ['it is removed', null, false],
  ],
};

export function startersFor(status: SchemaNode): Starter[] {
  const finders = [observedGeneration, transitionTimes, finalPhases, replicaCounts, endAfterStart];
  return [STATUS_STAYS, ...finders.flatMap((find) => find(status))];
}
