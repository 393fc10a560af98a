// Each check's examples do what they say.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { EXAMPLE_CRD, EXAMPLE_POLICY } from '../../scripts/reference/lint-checks.js';
import { CHECKS, lintDocuments, NO_CONFIG } from '../../src/commands/lint/index.js';
import { parseDocuments, parseObjects } from '../../src/sources/files/index.js';
import { ROOT } from '../support/cli.js';

const [skeleton, policy] = parseObjects(`${EXAMPLE_CRD}\n---\n${EXAMPLE_POLICY}`);
const checks = [...CHECKS.values()];

/** Faults that always come with another. */
const ALSO = {
  'server/rule-cost': ['error server/total-cost'],
  'server/message-cost': ['error server/total-cost'],
  'compat/storage-drops-data': ['warning version/field-skew'],
};

function overlay(under, over) {
  // A schema, or an empty list, replaces what is under it.
  if (typeof under !== 'object' || typeof over !== 'object' || over.properties || over.length === 0) return over;
  const result = structuredClone(under);
  for (const [key, value] of Object.entries(over)) result[key] = overlay(under[key], value);
  return result;
}

function documentsOf(example) {
  const objects = parseObjects(example.replace('LONG', 'x'.repeat(300_000))).map((fragment) => {
    if (fragment.kind) return fragment;
    if (fragment.spec || fragment.metadata) return overlay(skeleton, fragment);
    if (!fragment.type) return { ...policy, spec: { ...policy.spec, ...fragment } };
    const crd = structuredClone(skeleton);
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec = fragment;
    return crd;
  });
  const hasCrd = objects.some(({ kind }) => kind === skeleton.kind);
  return parseDocuments(JSON.stringify(hasCrd ? objects : [...objects, skeleton]));
}

function found({ code, base }, example) {
  const before = base && documentsOf(base);
  const options = {
    config: { ...NO_CONFIG, enable: [code] },
    base: before && (() => ({ documents: before, expected: before })),
  };
  return lintDocuments(documentsOf(example), options).diagnostics;
}

test('each check in the source is listed, once', () => {
  const folder = join(ROOT, 'src/commands/lint/checks');
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
  const written = files.flatMap(
    (file) => readFileSync(join(folder, file), 'utf8').match(/(?<=code: ')\w+\/[\w-]+/g) ?? [],
  );
  expect([...CHECKS.keys()].filter((code) => !code.startsWith('server/')).sort()).toEqual(written.sort());
});

test.each(checks)('$code reports its bad example, and nothing else does', (check) => {
  const reported = found(check, check.bad).map(({ code, severity }) => `${severity} ${code}`);
  const others = ALSO[check.code] ?? [];
  expect([...new Set(reported)]).toEqual([...others, `${check.severity} ${check.code}`]);
});

test.each(checks)('$code passes its good example', (check) => {
  const others = check.code === 'argocd/job-replace-needs-force' ? ['argocd/forced-job-reruns'] : [];
  expect(found(check, check.good).map(({ code }) => code)).toEqual(others);
});
