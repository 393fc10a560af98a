# yaml-language-server: $schema=../../schemas/suite.json
apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata:
  name: nodes
spec:
  description: Nodes join, leave and are replaced.
  policies: [policy.yaml]
  listKeys:
    status.nodeStatuses: [nodeName]
  object:
    apiVersion: operator.openshift.io/v1
    kind: KubeAPIServer
    metadata: { name: cluster }
    status:
      latestAvailableRevision: 4
      nodeStatuses:
        - { nodeName: master-0, nodeUID: uid-0, currentRevision: 3 }

  tests:
    - name: an install starts from no status
      object: { status: null }
      steps:
        - name: the node appears
          patch: { status: { nodeStatuses: [{ nodeName: master-0, nodeUID: uid-0 }] } }
          expect: allowed
        - name: an apply sends an explicit zero
          patch: { status: { latestAvailableRevision: 0 } }
          expect: allowed
        - name: a typed update drops it
          patch: { status: { latestAvailableRevision: null } }
          expect: allowed
        - name: no node starts before there is a revision
          patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 1 }] } }
          expect: { denied: [target-within-latest] }
        - name: no revision is below none
          patch: { status: { latestAvailableRevision: -1 } }
          expect: { warned: [current-within-latest, latest-available-monotonic] }
        - patch: { status: { latestAvailableRevision: 1, nodeStatuses: [{ nodeName: master-0, targetRevision: 1 }] } }
          expect: allowed
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 1, targetRevision: 0 }] } }
          expect: allowed

    - name: a new entry starts empty
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-1, currentRevision: 3 }] } }
          expect: { denied: [new-node-starts-empty] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-1, targetRevision: 4 }] } }
          expect: { denied: [new-node-starts-empty] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-1, currentRevision: -1 }] } }
          expect: { denied: [new-node-starts-empty] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-1, targetRevision: -1 }] } }
          expect: { denied: [new-node-starts-empty], warned: [target-above-current] }
        - name: explicit zeros are empty
          patch: { status: { nodeStatuses: [{ nodeName: master-1, currentRevision: 0, targetRevision: 0 }] } }
          expect: allowed

    - name: a new entry with a second target breaks both rules
      object: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 4 }] } }
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-1, targetRevision: 4 }] } }
          expect: { denied: [new-node-starts-empty, single-target] }

    - name: a node may leave in the middle of its rollout, and a stale apply cannot bring it back
      object: { status: { nodeStatuses: [{ nodeName: master-1, currentRevision: 3, targetRevision: 4 }] } }
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-1, $patch: delete }] } }
          expect:
            warned: [rolling-entry-stays]
            messages: ["status.nodeStatuses: node master-1 was removed while it rolled to revision 4"]
        - patch: { status: { nodeStatuses: [{ nodeName: master-1, currentRevision: 3, targetRevision: 4 }] } }
          expect: { denied: [new-node-starts-empty] }
        - name: the whole list may go
          patch: { status: { nodeStatuses: null } }
          expect: allowed

    - name: removing the list removes the node that rolls
      object: &rolling { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 4 }] } }
      steps:
        - patch: { status: { nodeStatuses: null } }
          expect: &removed { warned: [rolling-entry-stays] }

    - name: so does removing the status
      object: *rolling
      steps:
        - patch: { status: null }
          expect: { warned: [latest-available-monotonic, rolling-entry-stays] }

    - name: so does a replacement with the same name
      object: *rolling
      steps:
        - patch:
            status:
              nodeStatuses: [{ nodeName: master-0, nodeUID: uid-9, currentRevision: null, targetRevision: null }]
          expect: *removed

    - name: a node that rolls may lose and gain its UID, and an idle one may leave
      object: *rolling
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, nodeUID: null }, { nodeName: master-1 }] } }
          expect: allowed
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, nodeUID: uid-0 }] } }
          expect: allowed
        - patch: { status: { nodeStatuses: [{ nodeName: master-1, $patch: delete }] } }
          expect: allowed

    - name: a node with a new UID is a new node
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, nodeUID: uid-9 }] } }
          expect: { denied: [new-node-starts-empty] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, nodeUID: uid-9, currentRevision: null }] } }
          expect: allowed

    - name: a new UID does not inherit a target
      object:
        status:
          nodeStatuses:
            - { nodeName: master-0, targetRevision: 4 }
            - { nodeName: master-1, nodeUID: uid-1, targetRevision: 4 }
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-1, nodeUID: uid-9 }] } }
          expect: { denied: [new-node-starts-empty, single-target], warned: [rolling-entry-stays] }

    - name: an entry with no UID is the same node
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, nodeUID: null }] } }
          expect: allowed
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, nodeUID: uid-0, currentRevision: null }] } }
          expect: { denied: [current-follows-target, current-not-unset] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, nodeUID: uid-0 }] } }
          expect: allowed

    - name: a create is judged against an empty status
      steps:
        - create: {}
          expect: { denied: [new-node-starts-empty] }
        - create: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: null }] } }
          expect: allowed
