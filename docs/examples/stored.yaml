apiVersion: operator.openshift.io/v1
kind: KubeAPIServer
metadata: { name: cluster }
status:
  latestAvailableRevision: 4
  nodeStatuses:
    - { nodeName: master-0, currentRevision: 3, targetRevision: 4 }
