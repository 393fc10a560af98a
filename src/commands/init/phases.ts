// What the names of phases and conditions mean by convention. Both lists are in lower case.
import { optional } from './learn/fields.js';

/** Work that is over. Failed is not here, since a service may recover from it. */
export const DONE: readonly string[] = [
  'succeeded',
  'complete',
  'completed',
  'finished',
  'done',
  'cancelled',
  'canceled',
  'aborted',
];
const DELETING = ['deleting', 'terminating'];

export const isDone = (name: string): boolean => DONE.includes(name.toLowerCase());
export const isFailed = (name: string): boolean => name.toLowerCase() === 'failed';
export const isDeleting = (name: string): boolean => DELETING.includes(name.toLowerCase());

const celList = (values: readonly string[]): string => `[${values.map((value) => JSON.stringify(value)).join(', ')}]`;

/** CEL that is true unless a write leaves one of these values of `field` for anything but deletion. */
export function staysFinal(field: string, values: readonly string[], { anyCase = false } = {}): string {
  const [now, before] = ['self', 'oldSelf'].map((object) => `${optional(object, field)}.orValue("")`);
  const wasFinal = `${before}${anyCase ? '.lowerAscii()' : ''} in ${celList(values)}`;
  return `!(${wasFinal}) || ${now} == ${before} || ${now}.lowerAscii() in ${celList(DELETING)}`;
}
