// The keys that `watch --lag` and `--envtest` add to the lines of a recording.

import * as v from 'valibot';
import type { LagRecord, Observation } from '../../engine/history/index.js';
import { InputError, type JsonObject } from '../../model/index.js';
import type { StreamRecord } from './records.js';

const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const keysSchema = v.object({
  server: v.optional(count),
  lag: v.optional(v.object({ baseline: v.optional(v.array(v.string())), delayed: v.optional(count) })),
  request: v.optional(
    v.object({
      client: v.string(),
      method: v.string(),
      path: v.string(),
      contentType: v.string(),
      fieldManager: v.optional(v.string()),
      view: v.object({ resourceVersion: v.string(), status: v.optional(v.unknown()) }),
    }),
  ),
});

export function lagKeysIn(
  value: JsonObject,
  { file, line }: StreamRecord,
): Pick<Observation, 'server' | 'request'> & { lag?: LagRecord } {
  if (!('server' in value || 'lag' in value || 'request' in value)) return {};
  const { success, output, issues } = v.safeParse(keysSchema, value);
  if (success) return output;
  throw new InputError(`the event's ${v.getDotPath(issues[0])} is not as statusgate records it`, file, {
    line,
    column: 1,
  });
}
