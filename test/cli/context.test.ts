// Every command that reads --context tells a list that was not given from one that is empty. So does check of a user.
import { describe, expect, test } from 'vitest';
import { policyDocument } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { audited, jsonLines, stored } from '../support/history.js';
import { widget } from '../support/reviews.js';
import { binding, rule, vap } from '../vap/cluster.js';

const JOB = { apiVersion: 'batch/v1', kind: 'Job' };
const job = (labels) => ({ ...JOB, metadata: { name: 'j', namespace: 'a', labels } });
const OTHER = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'other' } };
const list = (apiVersion, kind, items = []) => ({ apiVersion, kind, items });
const context = { jobs: { ...JOB, labelSelector: 'busy' } };
const IDLE = { id: 'idle', rule: 'size(context.jobs) == 0' };
const STATES = [1, 2].map((n) => stored(widget({ n }), n));
const COMMANDS = {
  check: ['new.json', '--old', 'old.json'],
  scan: ['--from', 'new.json'],
  gate: ['--from', 'new.json'],
  replay: ['audit.log'],
};

async function run(command, given, spec = {}, more = {}) {
  const kind = command === 'gate' ? 'StatusGate' : 'StatusPolicy';
  const cwd = scratch({
    'policies/p.json': policyDocument({ context, rules: [IDLE], ...spec }, { kind }),
    'old.json': STATES[0],
    'new.json': STATES[1],
    'audit.log': jsonLines(STATES.map((state) => audited(state))),
    ...Object.fromEntries(given.map((one, at) => [`${at}.json`, one])),
    ...more,
  });
  const flags = given.flatMap((_, at) => ['--context', `${at}.json`]);
  const args = [command, ...COMMANDS[command], '--policy', 'policies', '--format', 'json', ...flags];
  const { status, stdout } = await statusgate(args, { cwd });
  return { status, ...JSON.parse(stdout) };
}

test.each(Object.keys(COMMANDS))('%s does not know a list with no --context', async (command) => {
  const incomplete = [expect.stringContaining('needs the context Job')];
  expect(await run(command, [])).toMatchObject({ status: 2, incomplete: expect.arrayContaining(incomplete) });
});

test('replay does not take a list as empty before the log shows its kind', async () => {
  expect((await run('replay', [OTHER])).status).toBe(2);
  expect((await run('replay', [job({})])).status).toBe(0);
});

describe.each(['check', 'scan', 'gate'])('%s', (command) => {
  test.each([
    ['an empty List', [list('v1', 'List')], 0],
    ['an empty JobList', [list('batch/v1', 'JobList')], 0],
    ['a List that has only another kind', [list('v1', 'List', [OTHER])], 0],
    ['a Job that it does not select', [job({})], 0],
    ['a Job that it selects, beside an empty List', [job({ busy: '' }), list('v1', 'List')], 1],
  ])('knows a list from %s', async (_what, given, status) => {
    expect(await run(command, given)).toMatchObject({ status, incomplete: [] });
  });
});

test('check gives no verdict on an admission policy that reads the user, unless one is given', async () => {
  const spec = {
    matchConstraints: { resourceRules: [rule({ apiGroups: ['*'] })] },
    validations: [{ expression: 'request.userInfo.username != "admin"' }],
  };
  const cwd = scratch({ 'vap.json': list('v1', 'List', [vap('v', spec), binding('v')]), 'new.json': STATES[1] });
  const check = (...flags) => statusgate(['check', 'new.json', '--policy', 'vap.json', ...flags], { cwd });
  expect(await check()).toMatchObject({ status: 2, stdout: expect.stringContaining('the user') });
  expect((await check('--user', 'admin')).status).toBe(1);
  expect((await check('--user', 'other')).status).toBe(0);
});

describe('check, with no user,', () => {
  const NOT_ADMIN = 'request.userInfo.username != "admin"';
  const NO = { id: 'no', rule: 'false' };
  const excuse = (when) => [{ id: 'e', rules: ['no'], reason: 'trusted', when }];
  const check = (spec, ...flags) => {
    const cwd = scratch({ 'p.json': policyDocument(spec), 'old.json': STATES[0], 'new.json': STATES[1] });
    return statusgate(['check', ...COMMANDS.check, '--policy', 'p.json', ...flags], { cwd });
  };

  test.each([
    ['a rule', { rules: [{ rule: NOT_ADMIN }] }],
    ['an optional field', { rules: [{ rule: 'request.?userInfo.?username.orValue("") != "admin"' }] }],
    ['an index', { rules: [{ rule: 'request["userInfo"]["username"] != "admin"' }] }],
    ['a variable', { variables: [{ name: 'ok', expression: NOT_ADMIN }], rules: [{ rule: 'variables.ok' }] }],
    ["a rule's guard", { rules: [{ ...NO, when: `!(${NOT_ADMIN})` }] }],
    ["the policy's guard", { when: `!(${NOT_ADMIN})`, rules: [NO] }],
    ['an exemption', { rules: [NO], exemptions: excuse(NOT_ADMIN) }],
  ])('does not allow a write that %s refuses from some user', async (_what, spec) => {
    const { status, stdout } = await check(spec, '--format', 'json');
    const unjudged = [expect.stringContaining('needs the user; give one with --user')];
    expect({ status, ...JSON.parse(stdout) }).toMatchObject({ status: 2, allowed: false, unjudged });
    expect((await check(spec, '--user', 'admin')).status).toBe(1);
    expect((await check(spec, '--user', 'other')).status).toBe(0);
  });

  test.each([
    ['allows a write that passes for anyone', { rules: [{ rule: `self.status.n > 0 || ${NOT_ADMIN}` }] }, 0],
    ['allows a write that passes whatever its guard', { rules: [{ rule: 'true', when: NOT_ADMIN }] }, 0],
    ['reads the rest of the request', { rules: [{ rule: 'request.operation == "UPDATE"' }] }, 0],
    [
      'needs no exemption for a rule that passes',
      { rules: [{ ...NO, rule: 'true' }], exemptions: excuse(NOT_ADMIN) },
      0,
    ],
    ['allows a write on which a rule could only warn', { action: 'warn', rules: [{ rule: NOT_ADMIN }] }, 0],
    ['refuses a write that only some users may make', { rules: [NO], exemptions: excuse(`!(${NOT_ADMIN})`) }, 1],
  ])('%s', async (_what, spec, status) => {
    expect((await check(spec)).status).toBe(status);
  });

  test.each([
    [NOT_ADMIN, ['--group', 'dev'], 2],
    [NOT_ADMIN, ['--user', ''], 2],
    ['request.userInfo.groups == ["dev", "system:authenticated"]', ['--group', 'dev'], 0],
    ['!("dev" in request.userInfo.groups)', ['--group', 'dev'], 1],
  ])('judges %s alike in both kinds of policy, given %j', async (expression, flags, status) => {
    const spec = { matchConstraints: { resourceRules: [rule({ apiGroups: ['*'] })] }, validations: [{ expression }] };
    const cwd = scratch({ 'vap.json': list('v1', 'List', [vap('v', spec), binding('v')]), 'new.json': STATES[1] });
    expect((await statusgate(['check', 'new.json', '--policy', 'vap.json', ...flags], { cwd })).status).toBe(status);
    expect((await check({ rules: [{ rule: expression }] }, ...flags)).status).toBe(status);
  });
});

describe('check, with a list that is not known,', () => {
  const excuse = { id: 'e', rules: ['no'], reason: 'idle', when: IDLE.rule };
  const NO = { id: 'no', rule: 'false' };

  test.each([
    [
      'passes a write whose verdict does not depend on it',
      { rules: [{ rule: `self.status.n > 0 || ${IDLE.rule}` }] },
      0,
    ],
    ['refuses a write that breaks another rule', { rules: [IDLE, NO] }, 1],
    ['grants no exemption that reads it', { rules: [NO], exemptions: [excuse] }, 2],
  ])('%s', async (_what, spec, status) => {
    expect(await run('check', [], spec)).toMatchObject({ status, allowed: status === 0, exemptions: [] });
  });

  test('only notes a rule that cannot deny', async () => {
    const notes = [expect.stringContaining('idle was not judged')];
    expect(await run('check', [], { action: 'warn' })).toMatchObject({ status: 0, notes });
  });

  test('gives no verdict beside an admission policy that allows the write', async () => {
    const spec = {
      matchConstraints: { resourceRules: [rule({ apiGroups: ['*'] })] },
      validations: [{ expression: 'true' }],
    };
    const allows = { 'policies/vap.json': list('v1', 'List', [vap('v', spec), binding('v')]) };
    expect(await run('check', [], {}, allows)).toMatchObject({ status: 2, allowed: false });
  });
});
