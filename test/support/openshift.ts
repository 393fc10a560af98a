import { stringifyYaml } from '../../src/sources/files/index.js';
import { widgetCrd } from './suites.js';

export const SUITE = 'example/v1/tests/widgets.example.com/Suite.yaml';
export const SCHEMA = '/spec/versions/0/schema/openAPIV3Schema/properties';
const PROFILE = 'include.release.openshift.io/self-managed';
const FEATURE_SET = 'release.openshift.io/feature-set';

function crd(featureSet: string, extra: object) {
  const size = { type: 'integer', 'x-kubernetes-validations': [{ rule: 'self <= 10', message: 'too big' }] };
  const items = { type: 'object', required: ['a', 'b'], properties: { a: { type: 'string' }, b: { type: 'integer' } } };
  const pairs = { type: 'array', items, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['b', 'a'] };
  const revision = {
    type: 'integer',
    'x-kubernetes-validations': [{ rule: 'self >= oldSelf', message: 'must not fall' }],
  };
  const properties = {
    spec: {
      type: 'object',
      properties: { size, pairs, mode: { type: 'string', enum: ['A'], default: 'A' }, ...extra },
    },
    status: { type: 'object', properties: { revision } },
  };
  return stringifyYaml(widgetCrd(properties, { [PROFILE]: 'true', [FEATURE_SET]: featureSet }));
}

function featureGate(featureSet: string, state: string) {
  const annotations = { [PROFILE]: 'false-except-for-the-config-operator', [FEATURE_SET]: featureSet };
  return stringifyYaml({ metadata: { annotations }, status: { featureGates: [{ [state]: [{ name: 'Colour' }] }] } });
}

/** A Widget as a suite writes it, with these lines of YAML. */
export function body(lines: string) {
  return `apiVersion: example.com/v1\nkind: Widget\n${lines}\n`;
}

/** The files of a small repository with three variants of one CRD. Two have the gate Colour. */
export function repository(suite: object) {
  const colour = { colour: { type: 'string' } };
  const manifests = 'example/v1/zz_generated.crd-manifests';
  return {
    [`${manifests}/Custom.yaml`]: crd('CustomNoUpgrade', colour),
    [`${manifests}/Default.yaml`]: crd('Default', {}),
    [`${manifests}/Preview.yaml`]: crd('TechPreviewNoUpgrade', colour),
    'payload-manifests/featuregates/Default.yaml': featureGate('Default', 'disabled'),
    'payload-manifests/featuregates/Preview.yaml': featureGate('TechPreviewNoUpgrade', 'enabled'),
    [SUITE]: stringifyYaml({ name: 'Widget', crdName: 'widgets.example.com', ...suite }),
  };
}
