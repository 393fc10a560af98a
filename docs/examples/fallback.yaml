apiVersion: operator.openshift.io/v1
kind: KubeAPIServer
metadata: { name: cluster }
status:
  latestAvailableRevision: 4
  nodeStatuses:
    - nodeName: master-0
      currentRevision: 2
      lastFailedReason: OperandFailedFallback
      lastFailedRevision: 4
      lastFallbackCount: 1
