import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, scratch, statusgate } from '../support/cli.js';
import { audited, jsonLines, STALE, stored, watched } from '../support/history.js';
import { AFTER_FALLBACK, BEFORE_FALLBACK, infrastructure, operator } from '../support/reviews.js';

const logOf = (objects, more?) => jsonLines(objects.map((object) => audited(object, more)));
const replay = (input, ...flags) => statusgate(['replay', '-', ...flags], { input });

test('prints each violation, then a summary by rule and writer', async () => {
  const { status, stdout } = await replay(logOf(STALE));
  expect(status).toBe(1);
  expect(stdout).toMatchInlineSnapshot(`
    "2026-03-01T10:00:04.000Z  KubeAPIServer/cluster  by operator (installer)
      <stdin>:4, resourceVersion 4
      deny: status.nodeStatuses[nodeName=master-0].currentRevision: node master-0 cannot change from 7 to 6: it had no targetRevision, so currentRevision must stay 7; re-read the object before retrying (static-pod-rollout/current-follows-target)
      changed: status.nodeStatuses[nodeName=master-0].currentRevision: 7 → 6
               status.nodeStatuses[nodeName=master-0].targetRevision: 0 → 7

    pending: KubeAPIServer/cluster: status.nodeStatuses[nodeName=master-0].targetRevision: failing since 2026-03-01T10:00:04Z (static-pod-rollout/rollout-ends)

    RULE                                       VIOLATIONS  EXEMPTED  WRITER
    static-pod-rollout/current-follows-target  1           0         operator (installer)

    1 violation in 4 writes to 1 object; 1 had no earlier state to compare with; 1 pending
    "
  `);
});

test('a warning exits 1 too, and gzip may come on standard input', async () => {
  const { status, stdout } = await replay(gzipSync(logOf(STALE)), '--action', 'warn', '--format', 'json');
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({ writes: 4, violations: [{ action: 'warn', user: 'operator' }] });
});

test('a torn last line is no pass', async () => {
  const { status, stdout, stderr } = await replay(logOf(STALE).slice(0, -200));
  expect([status, stdout]).toEqual([
    2,
    'no verdict: part of the input was not judged; no violation found in 3 writes to 1 object; 1 had no earlier state to compare with\n',
  ]);
  expect(stderr).toMatch(/^statusgate: warning: <stdin>:4:1: .*torn/);
});

test.each([
  [['-'], logOf(STALE, { responseObject: undefined }), 'no object bodies'],
  [['-', '--policy', 'cluster-operator-progressing'], logOf(STALE), 'no policy matches any stored write'],
  [['-', '--policy', 'argocd-ready'], logOf(STALE), 'only gates were loaded'],
  [['missing.log'], '', 'missing.log: no such file or folder'],
  [['src/model'], '', 'src/model: found no .log'],
  [['-', '--html', 'no/such/page.html'], logOf(STALE), '--html no/such/page.html: no such folder'],
])('%j has no verdict', async (args, input, cause) => {
  expect(await statusgate(['replay', ...args], { input })).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});

test('the page may not replace the log', async () => {
  const cwd = scratch({ 'audit.log': logOf(STALE) });
  const { status, stderr } = await statusgate(['replay', '.', '--html', 'audit.log'], { cwd });
  expect([status, stderr]).toEqual([2, 'statusgate: --html audit.log: is one of the inputs\n']);
  expect(readFileSync(join(cwd, 'audit.log'), 'utf8')).toBe(logOf(STALE));
});

test('JUnit has one test for each policy, rule and object, and skips an exempted one', async () => {
  const scheduler = (nodes, version) => stored({ ...operator(nodes), kind: 'KubeScheduler' }, version);
  const context = join(scratch({ 'context.json': infrastructure('SingleReplica') }), 'context.json');
  const log = logOf([...STALE, scheduler(BEFORE_FALLBACK, 5), scheduler(AFTER_FALLBACK, 6)]);
  const { status, stdout } = await replay(log, '--format', 'junit', '--context', context);
  expect(status).toBe(1);
  expect(stdout.match(/<testcase /g)).toHaveLength(24);
  expect(stdout.match(/<failure |<skipped /g)).toHaveLength(4);
  expect(stdout.match(/<skipped message="pending since/g)).toHaveLength(2);
  expect(stdout).toMatch(/"current-follows-target KubeAPIServer\/cluster"[^>]*>\s*<failure /);
  expect(stdout).toMatch(
    /"current-follows-target KubeScheduler\/cluster"[^>]*>\s*<skipped message="exempted by sno-fallback/,
  );
});

test('text from the log cannot drive the terminal', async () => {
  const { stdout } = await replay(logOf(STALE, { user: { username: 'a\x1b[2J\nb' } }));
  expect(stdout).toContain('by a\\u001b[2J\\nb');
  expect(stdout).not.toContain('\x1b');
});

test('a violation in a live watch is printed before the stream ends', async () => {
  const child = spawn(process.execPath, [BIN, 'replay', '-'], { stdio: ['pipe', 'pipe', 'ignore'] });
  onTestFinished(() => void child.kill());
  child.stdin.write(jsonLines(watched(STALE)));
  expect(String(await once(child.stdout, 'data'))).toContain('current-follows-target');
  child.stdin.end();
  expect((await once(child, 'exit'))[0]).toBe(1);
});

test('input that was not judged is exit 2 in every format, and JUnit has an error', async () => {
  const log = logOf(STALE.slice(0, 3)) + logOf([STALE[3]], { responseObject: undefined });
  expect(await replay(log)).toMatchObject({ status: 2, stdout: expect.stringMatching(/^no verdict: /) });
  expect(await replay(log, '--format', 'junit')).toMatchObject({
    status: 2,
    stdout: expect.stringContaining('<error '),
  });
});

test('--refused lists what was denied, from a log with no bodies, and leaves out conflicts', async () => {
  const refused = (object, code, message, more?) =>
    audited(object, { responseObject: undefined, responseStatus: { code, message }, ...more });
  const pod = stored({ apiVersion: 'v1', kind: 'Pod', metadata: { namespace: 'n', name: 'p' } }, 9);
  const log = jsonLines([
    refused(pod, 403, 'pods "p" is forbidden', { annotations: { 'authorization.k8s.io/decision': 'forbid' } }),
    refused(STALE[1], 409, 'the object has been modified'),
    refused(STALE[3], 422, 'admission webhook "sg.dev" denied the request: no', {
      annotations: { 'sg.dev/denied': 'p/a,p/b' },
    }),
  ]);
  const { status, stdout } = await replay(log, '--refused');
  expect(status).toBe(1);
  expect(stdout).toMatchInlineSnapshot(`
    "2026-03-01T10:00:04.000Z  KubeAPIServer/cluster  by operator (installer)
      <stdin>:3
      refused: patch /status: admission webhook "sg.dev" denied the request: no (sg.dev)

    2026-03-01T10:00:09.000Z  pods/n/p  by operator (installer)
      <stdin>:1
      refused: patch /status: pods "p" is forbidden (authorization)

    REFUSED BY     WRITER                WRITES
    authorization  operator (installer)  1
    p/a            operator (installer)  1
    p/b            operator (installer)  1

    2 refused writes; no stored write was judged
    "
  `);
  const scoped = await replay(log, '--refused', '--policy', 'static-pod-rollout', '--format', 'json');
  expect(JSON.parse(scoped.stdout).refused).toMatchObject([{ object: 'KubeAPIServer/cluster', rules: ['p/a', 'p/b'] }]);
});
