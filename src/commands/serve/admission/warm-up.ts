// Work that would otherwise fall on the first reviews, when a replica that is short of CPU has no time for it.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { PolicySet } from '../../../engine/policy/index.js';
import example from '../example-review.json' with { type: 'json' };
import { answerReview } from './answer.js';
import { InlineTime } from './inline.js';

/** V8 compiles a function when it is first called, and a regular expression to machine code on its second use. */
const ROUNDS = 2;

/** Nothing is logged or counted. */
export function warmUp(policies: PolicySet): void {
  const { request } = example;
  const object = { ...request.object, metadata: { managedFields: [{ manager: 'a' }] } };
  const text = JSON.stringify({ ...example, request: { ...request, object } });
  for (let round = 0; round < ROUNDS; round++) answerReview(text, policies, [], new InlineTime().attempts());

  // Compiling many policies leaves the heap close to its next full collection, or in the middle of one.
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
  // Cached code is good only under the flags that it was compiled with.
  setFlagsFromString('--no-expose-gc');
}
