import { expect, it } from 'vitest';
import { findingOf, lintDocuments } from '../../src/commands/lint/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { object, widgetCrd } from '../crd/widget.js';

const OPTIONS = 'argocd.argoproj.io/sync-options';
const ONLY = 'ApplyOutOfSyncOnly=true';
const FORCED = 'Force=true, Replace=true';
const [NEEDS_FORCE, RERUNS, MISPLACED] = ['job-replace-needs-force', 'forced-job-reruns', 'option-misplaced'];

const job = (options, { annotations = {}, spec = {}, ...metadata } = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'migrate', annotations: { [OPTIONS]: options, ...annotations }, ...metadata },
  spec,
});
const app = (name, syncOptions, spec = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name },
  spec: { syncPolicy: { syncOptions }, ...spec },
});
const to = (namespace) => ({ destination: { namespace } });

function lint(...objects) {
  return lintDocuments(parseDocuments(JSON.stringify(objects), 'apps/shop/all.yaml')).diagnostics.map(findingOf);
}

it.each([
  ['Replace alone', [job('Replace=true')], [NEEDS_FORCE]],
  ['Force=false', [job('Replace=true,Force=false')], [NEEDS_FORCE]],
  ['an option in another case', [job('Replace=true,force=true')], [NEEDS_FORCE]],
  ['Replace from the Application', [job(undefined), app('a', ['Replace=true'])], [NEEDS_FORCE]],
  ['Replace turned off again', [job('Replace=false'), app('a', ['Replace=true'])], []],
  [
    "Replace from another namespace's Application",
    [job('', { namespace: 'x' }), app('a', ['Replace=true'], to('y'))],
    [],
  ],
  ['Replace from one of two possible owners', [job(''), app('a', ['Replace=true']), app('b', [])], []],
  ['Force alone', [job('Force=true')], []],
  ['a hook', [job('Replace=true', { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } })], []],
  ['a Helm hook', [job(FORCED, { annotations: { 'helm.sh/hook': 'pre-install' } })], []],
  ['a manual selector', [job('Replace=true', { spec: { manualSelector: true } })], []],
  ['a ConfigMap', [{ ...job('Replace=true'), apiVersion: 'v1', kind: 'ConfigMap' }], []],
  ['a Job of another group', [{ ...job('Replace=true'), apiVersion: 'batch.volcano.sh/v1alpha1' }], []],
  ['both, with no Application', [job(FORCED)], [RERUNS]],
  ['both, with the option on the Application', [job(FORCED), app('a', [ONLY])], []],
  ['both, one from the Application', [job('Force=true'), app('a', ['Replace=true'])], [RERUNS]],
  ['all three on the Job', [job(`${FORCED},${ONLY}`), app('a', [])], [RERUNS, MISPLACED]],
  [
    "the option in an Application's annotation",
    [{ ...app('a', []), metadata: { annotations: { [OPTIONS]: ONLY } } }],
    [MISPLACED],
  ],
  [
    'an owner by label',
    [job(FORCED, { labels: { 'app.kubernetes.io/instance': 'b' } }), app('a', [ONLY]), app('b', [])],
    [RERUNS],
  ],
  ['an owner by namespace', [job(FORCED, { namespace: 'x' }), app('a', [ONLY], to('x')), app('b', [], to('y'))], []],
  [
    'an owner by folder',
    [job(FORCED), app('a', [ONLY], { source: { path: 'apps/shop' } }), app('b', [], { source: { path: 'apps/sho' } })],
    [],
  ],
  [
    'an owner by tracking id that is not among the inputs',
    [job(FORCED, { annotations: { 'argocd.argoproj.io/tracking-id': 'b:batch/Job:x/migrate' } }), app('a', [ONLY])],
    [RERUNS],
  ],
  [
    'an ApplicationSet',
    [job(FORCED), { ...app('a'), kind: 'ApplicationSet', spec: { template: app('a', [ONLY]) } }],
    [],
  ],
  ['odd values', [job(true, { annotations: null, spec: null }), app('a', 'x', { sources: 3 })], []],
])('%s', (_name, objects, expected) => {
  expect(lint(...objects).map(({ check }) => check)).toEqual(expected.map((name) => `argocd/${name}`));
});

it('advises server-side apply for a large CRD, and never a forced replace', () => {
  const crd = (bytes, options?) => {
    const large = widgetCrd({ spec: object({}, { description: 'x'.repeat(bytes) }) });
    return { ...large, metadata: { ...large.metadata, annotations: { [OPTIONS]: options } } };
  };
  const [finding, ...others] = lint(crd(300_000), app('a'));
  expect([finding.check, finding.severity, others]).toEqual(['argocd/crd-needs-server-side-apply', 'warning', []]);
  expect(finding.message).toContain('262,144');
  expect(finding.message).toContain('ServerSideApply=true');
  expect(finding.message).not.toMatch(/Replace|Force/);
  expect(lint(crd(250_000), app('a'))).toEqual([]);
  expect(lint(crd(300_000)), 'nothing shows that Argo CD is in use').toEqual([]);
  expect(lint(crd(300_000, 'ServerSideApply=true'))).toEqual([]);
  expect(lint(crd(300_000), app('a', ['ServerSideApply=true']))).toEqual([]);
  expect(lint(crd(300_000, FORCED))).toMatchObject([{ check: 'argocd/crd-forced-replace' }]);
});
