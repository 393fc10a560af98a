// docs/lint-checks.md lists exactly the checks that there are, and each example does what it says.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseDocuments, parseObjects } from '../../src/input/index.js';
import { CHECKS, lintDocuments, NO_CONFIG } from '../../src/lint/index.js';
import { ROOT } from '../support/cli.js';

const page = readFileSync(join(ROOT, 'docs/lint-checks.md'), 'utf8');
const blockIn = (text) => /```yaml\n(.*?)```/s.exec(text)[1];
const [skeleton] = parseObjects(blockIn(page));
const entries = page
  .split(/^### /m)
  .slice(1)
  .map((section) => {
    const parts = blockIn(section).split(/^# (base|bad|good)\n/m);
    const example = (name) => (parts.includes(name) ? parts[parts.indexOf(name) + 1] : undefined);
    return { id: /^`(.*)`/.exec(section)[1], base: example('base'), bad: example('bad'), good: example('good') };
  });

function overlay(under, over) {
  if (typeof under !== 'object' || typeof over !== 'object') return over;
  const result = structuredClone(under);
  for (const [key, value] of Object.entries(over)) result[key] = overlay(under[key], value);
  return result;
}

function documentsOf(example) {
  const objects = parseObjects(example.replace('LONG', 'x'.repeat(300_000))).flatMap((fragment) => {
    if (fragment.kind) return [fragment, skeleton];
    if (fragment.spec || fragment.metadata) return overlay(skeleton, fragment);
    const crd = structuredClone(skeleton);
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec = fragment;
    return crd;
  });
  return parseDocuments(JSON.stringify(objects));
}

function found({ id, base }, example) {
  const before = base && documentsOf(base);
  const options = {
    config: { ...NO_CONFIG, enable: [id] },
    base: before && (() => ({ documents: before, expected: before })),
  };
  return lintDocuments(documentsOf(example), options).diagnostics;
}

test('the page and the catalogue have the same checks', () => {
  expect(entries.map(({ id }) => id)).toEqual(Object.keys(CHECKS));
});

test.each(entries)('$id reports its bad example, and nothing else does', (entry) => {
  const reported = found(entry, entry.bad).map(({ check, severity }) => `${severity} ${check}`);
  // An expression that is far over its own limit takes the schema over its limit too.
  const others = /(rule|message)-cost/.test(entry.id) ? ['error server/total-cost'] : [];
  expect([...new Set(reported)]).toEqual([...others, `${CHECKS[entry.id].severity} ${entry.id}`]);
});

test.each(entries)('$id passes its good example', (entry) => {
  const others = entry.id === 'argocd/job-replace-needs-force' ? ['argocd/forced-job-reruns'] : [];
  expect(found(entry, entry.good).map(({ check }) => check)).toEqual(others);
});
