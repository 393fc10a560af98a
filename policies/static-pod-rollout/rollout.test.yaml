# yaml-language-server: $schema=../../schemas/suite.json
apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata:
  name: rollout
spec:
  description: What the real writers do on a three-node control plane, and what they do with a stale cache.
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
        - { nodeName: master-1, nodeUID: uid-1, currentRevision: 3 }
        - { nodeName: master-2, nodeUID: uid-2, currentRevision: 3 }

  tests:
    - name: a rollout moves one node at a time
      steps:
        - name: master-0 starts
          patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 4 }] } }
          expect: allowed
        - name: master-1 starts too soon
          patch: { status: { nodeStatuses: [{ nodeName: master-1, targetRevision: 4 }] } }
          expect: { denied: [single-target] }
        - name: master-0 arrives
          patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 4, targetRevision: 0 }] } }
          expect: allowed
        - name: master-1 starts
          patch: { status: { nodeStatuses: [{ nodeName: master-1, targetRevision: 4 }] } }
          expect: allowed
        - name: master-1 arrives and master-2 starts, in one write
          patch:
            status:
              nodeStatuses:
                - { nodeName: master-1, currentRevision: 4, targetRevision: 0 }
                - { nodeName: master-2, targetRevision: 4 }
          expect: allowed

    - name: a second target is blamed on the node that starts, and names the one that rolls
      object: { status: { latestAvailableRevision: 5, nodeStatuses: [{ nodeName: master-1, targetRevision: 4 }] } }
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 5 }] } }
          expect:
            denied: [single-target]
            messages:
              - "status.nodeStatuses[nodeName=master-0].targetRevision: "
              - node master-0 cannot start on revision 5 while node master-1 rolls to revision 4
        - patch: { status: { nodeStatuses: [{ nodeName: master-2, targetRevision: 5 }] } }
          expect:
            denied: [single-target]
            messages: [node master-2 cannot start on revision 5 while node master-1 rolls to revision 4]
        - name: a negative target counts
          patch: { status: { nodeStatuses: [{ nodeName: master-2, targetRevision: -1 }] } }
          expect: { denied: [single-target], warned: [target-above-current] }

    - name: two nodes may not start together
      steps:
        - patch:
            status:
              nodeStatuses:
                - { nodeName: master-0, targetRevision: 4 }
                - { nodeName: master-1, targetRevision: 4 }
          expect: { denied: [single-target] }

    - name: an object that already has two targets can heal, but no third node starts
      object:
        status:
          nodeStatuses:
            - { nodeName: master-0, targetRevision: 4 }
            - { nodeName: master-1, targetRevision: 4 }
      steps:
        - name: a newer revision supersedes both
          patch:
            status:
              latestAvailableRevision: 5
              nodeStatuses:
                - { nodeName: master-0, targetRevision: 5 }
                - { nodeName: master-1, targetRevision: 5 }
          expect: allowed
        - name: the count stays at two, but master-2 is new to it
          patch:
            status:
              nodeStatuses:
                - { nodeName: master-0, currentRevision: 5, targetRevision: 0 }
                - { nodeName: master-2, targetRevision: 5 }
          expect: { denied: [single-target] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 5, targetRevision: 0 }] } }
          expect: allowed

    - name: a stale apply cannot take a node back
      object: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 4 }] } }
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 3, targetRevision: 4 }] } }
          expect:
            denied: [current-follows-target]
            messages: ["node master-0 cannot change from 4 to 3: it had no targetRevision"]

    - name: a node reaches only the revision that it was sent to
      steps:
        - name: with no target
          patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 4 }] } }
          expect: { denied: [current-follows-target] }
        - name: with a target that this very write sets
          patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 4, targetRevision: 4 }] } }
          expect: { denied: [current-follows-target], warned: [target-above-current] }
        - name: to zero, which is no target
          patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 0 }] } }
          expect: { denied: [current-follows-target] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 4 }] } }
          expect: allowed
        - name: past the target
          patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 5, targetRevision: 0 }] } }
          expect:
            denied: [current-follows-target]
            warned: [current-within-latest]
            messages: ["it may only change to the previous targetRevision, 4"]
        - name: the target need not be cleared
          patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 4 }] } }
          expect: allowed

    - name: a target may be lower than the current revision, with a warning
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 2 }] } }
          expect:
            warned: [target-above-current]
            messages: ["node master-0 is sent to revision 2, but is at 3 already"]
        - name: only the write that sets it is warned
          patch: { status: { latestAvailableRevision: 5 } }
          expect: allowed
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 2, targetRevision: 0 }] } }
          expect: allowed

    - name: a negative revision is a revision
      object:
        status:
          nodeStatuses:
            - { nodeName: master-0, targetRevision: -1 }
            - { nodeName: master-1, targetRevision: 4 }
      steps:
        - name: master-0 is rolling already
          patch: { status: { latestAvailableRevision: 5 } }
          expect: allowed
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: -1, targetRevision: 0 }] } }
          expect: allowed
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: null }] } }
          expect: { denied: [current-follows-target, current-not-unset] }

    - name: a failed revision is recorded, retried and given up
      object: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 4 }] } }
      steps:
        - patch:
            status:
              nodeStatuses:
                - { nodeName: master-0, lastFailedReason: InstallerFailed, lastFailedRevision: 4, lastFailedCount: 1 }
          expect: allowed
        - patch:
            status:
              nodeStatuses:
                - { nodeName: master-0, lastFailedReason: OperandFailed, lastFailedCount: 2, targetRevision: 0 }
          expect: allowed

    - name: a nonzero currentRevision may not be removed
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: null }] } }
          expect: { denied: [current-follows-target, current-not-unset] }

    - name: writers may add and drop zeros
      object: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: null }] } }
      steps:
        - name: an apply sends them
          patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 0, targetRevision: 0 }] } }
          expect: allowed
        - name: a typed update drops them
          patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: null, targetRevision: null }] } }
          expect: allowed

    - name: the order of the entries does not matter
      object: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 4 }] } }
      steps:
        - patch:
            status:
              nodeStatuses:
                - $patch: replace
                - { nodeName: master-2, nodeUID: uid-2, currentRevision: 3 }
                - { nodeName: master-1, nodeUID: uid-1, currentRevision: 3 }
                - { nodeName: master-0, nodeUID: uid-0, currentRevision: 4 }
          expect: allowed

    - name: a lower latestAvailableRevision is stored, with a warning
      steps:
        - name: it may skip numbers
          patch: { status: { latestAvailableRevision: 7 } }
          expect: allowed
        - patch: { status: { latestAvailableRevision: 6 } }
          expect:
            {
              warned: [latest-available-monotonic],
              messages: ["decreased from 7 to 6: either the ConfigMap revision-status-7 is gone"],
            }
        - patch: { status: { latestAvailableRevision: 7 } }
          expect: allowed
        - name: also by removing it
          patch: { status: { latestAvailableRevision: null } }
          expect: { warned: [current-within-latest, latest-available-monotonic], messages: [decreased from 7 to 0] }
        - patch: { status: { latestAvailableRevision: 2 } }
          expect:
            warned: [current-within-latest]
            messages: ["node master-0 is at revision 3, but latestAvailableRevision is 2"]
        - patch: { status: { latestAvailableRevision: 3 } }
          expect: allowed
        - name: and by removing the status
          patch: { status: null }
          expect: { warned: [latest-available-monotonic] }

    - name: a write of conditions alone is not judged
      steps:
        - patch: { status: { conditions: [{ type: NodeInstallerDegraded, status: "True" }] } }
          expect: skipped

    - name: the user does not change the verdict
      user: { username: "system:admin", groups: ["system:masters"] }
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 2 }] } }
          expect: { denied: [current-follows-target] }

    - name: KubeControllerManager is guarded
      object: { kind: KubeControllerManager }
      steps: &guarded
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: 2 }] } }
          expect: { denied: [current-follows-target] }
    - name: KubeScheduler is guarded
      object: { kind: KubeScheduler }
      steps: *guarded
    - name: Etcd is guarded
      object: { kind: Etcd }
      steps: *guarded
