// Reads and compiles a policy of 300 rules and one of 3,000, each rule with its own path, variable and exemption.

import { compilePolicies } from '../src/engine/policy/index.js';
import { parseDocuments } from '../src/sources/files/index.js';
import { median, target } from './measure.js';

const ROUNDS = 9;

function policyText(count: number): string {
  const each = (line: (n: number) => string): string => Array.from({ length: count }, (_, n) => line(n)).join('\n');
  return `apiVersion: statusgate.dev/v1
kind: StatusPolicy
metadata: {name: many}
spec:
  match: [{group: example.com, kind: Widget, resource: widgets}]
  rules:
${each((n) => `  - {id: r${n}, path: status.f${n}, variables: [{name: least, expression: oldSelf - ${n}}], rule: self >= variables.least}`)}
  exemptions:
${each((n) => `  - {id: e${n}, rules: [r${n}], when: self == ${n}, reason: a reset}`)}
`;
}

/** CPU milliseconds for one load. Both sizes load 3,000 rules in all and keep them, to collect as much garbage. */
function timer(count: number): () => number {
  const text = policyText(count);
  const loads = 3_000 / count;
  return () => {
    const start = process.cpuUsage();
    const sets = Array.from({ length: loads }, () => compilePolicies(parseDocuments(text)));
    const { user, system } = process.cpuUsage(start);
    if (sets.some(({ policies }) => policies[0]?.rules.length !== count)) throw new Error('rules are missing');
    return (user + system) / 1000 / loads;
  };
}

const timers = [timer(300), timer(3_000)];
const rounds = Array.from({ length: ROUNDS + 1 }, () => timers.map((time) => time())).slice(1);
const [small = 0, large = 0] = timers.map((_, index) => median(rounds.map((round) => round[index] as number)));
console.log(`300 rules ${small.toFixed(0)} ms, 3,000 rules ${large.toFixed(0)} ms, medians of ${ROUNDS} rounds`);
target('time for 3,000 rules over that for 300', large / small, 'at most', 12);
