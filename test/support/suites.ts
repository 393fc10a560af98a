import { runSuites, type TestOptions } from '../../src/commands/test/index.js';
import { stringifyYaml } from '../../src/sources/files/index.js';
import { scratch } from './cli.js';

const apiVersion = 'statusgate.dev/v1';
const match = [{ group: 'example.com', kind: 'Widget', resource: 'widgets' }];

export function widget(fields: object = {}, name = 'w') {
  return { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name }, ...fields };
}

export function policy(spec: object, kind = 'StatusPolicy', name = 'widgets') {
  return stringifyYaml({ apiVersion, kind, metadata: { name }, spec: { match, ...spec } });
}

export function suite(spec: object) {
  return stringifyYaml({ apiVersion, kind: 'StatusPolicyTest', metadata: { name: 'suite' }, spec });
}

/** A CRD with these schemas for `spec` and `status`. */
export function widgetCrd(properties: object, annotations?: object) {
  const schema = { openAPIV3Schema: { type: 'object', properties } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com', annotations },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

/** Runs a folder of these files. Paths in the report are relative to it. */
export async function run(files: Record<string, unknown>, options: TestOptions = {}) {
  const dir = scratch(files);
  const report = await runSuites([dir], options);
  return JSON.parse(JSON.stringify(report).replaceAll(`${dir}/`, '')) as typeof report;
}

/** Runs one test of these steps against a policy, and gives its message: empty for a pass. */
export async function runSteps(policyText: string, setup: object, steps: object[]) {
  const text = suite({ policies: ['policy.yaml'], ...setup, tests: [{ name: 'it', steps }] });
  const { errors, cases } = await run({ 'policy.yaml': policyText, 'a.test.yaml': text });
  return errors.length > 0 ? `error: ${errors[0]?.message}` : (cases[0]?.message ?? '');
}
