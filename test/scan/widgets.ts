import { stringifyYaml } from '../../src/sources/files/index.js';
import { MATCH, policyDocument } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';

export const widget = (name, n, metadata = {}) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name, namespace: 'a', uid: name, resourceVersion: '1', ...metadata },
  status: { n },
});

export const SMALL = { id: 'small', path: 'status.n', rule: 'self < 5' };

export const policy = (spec = {}) => policyDocument({ match: [MATCH], rules: [SMALL], ...spec });

/** As kubectl prints it, with `kind` after the items. */
export const yamlList = (items) => stringifyYaml({ apiVersion: 'v1', items, kind: 'List' });

/** Scans in a folder of these files, with the policy in `p.json`. */
export async function scan(files, ...flags) {
  const cwd = scratch({ 'p.json': policy(), ...files });
  const args = flags.includes('--crd') ? flags : ['--policy', 'p.json', ...flags];
  const { status, stdout, stderr } = await statusgate(['scan', '--format', 'json', ...args], { cwd });
  const result = stdout === '' ? {} : JSON.parse(stdout);
  return { status, stderr, ...result, found: result.violations?.map(({ rule, object }) => `${rule} ${object}`) };
}
