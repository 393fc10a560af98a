import { sharedPath } from '../../scripts/shared.js';
import { readObjects } from '../../src/input/index.js';

export const CASES = readObjects(sharedPath('corpus/static-pod.jsonl'));

export function infrastructure(topology: string) {
  return {
    apiVersion: 'config.openshift.io/v1',
    kind: 'Infrastructure',
    metadata: { name: 'cluster' },
    status: { controlPlaneTopology: topology },
  };
}
