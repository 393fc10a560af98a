/** An Argo CD Application that has synced and settled, and lists these children. */
export function application(name, children = [], status = {}) {
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, namespace: 'default' },
    status: {
      sync: { status: 'Synced' },
      health: { status: 'Healthy' },
      operationState: { phase: 'Succeeded' },
      resources: children.map((name) => ({ group: 'argoproj.io', kind: 'Application', namespace: 'default', name })),
      ...status,
    },
  };
}
