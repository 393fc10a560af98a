# yaml-language-server: $schema=../../schemas/suite.json
apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata:
  name: targets
spec:
  description: Where a target may point, and how it may end.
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
        - { nodeName: master-0, currentRevision: 2, targetRevision: 4 }
        - { nodeName: master-1, currentRevision: 2 }

  tests:
    - name: a stale installer cannot move the target to another node
      steps:
        - patch:
            status:
              nodeStatuses:
                [&cleared { nodeName: master-0, targetRevision: 0 }, { nodeName: master-1, targetRevision: 4 }]
          expect:
            denied: [target-not-abandoned]
            messages: ["[nodeName=master-0].targetRevision: node master-0 cannot drop from target 4 to 0"]

    - name: a target is not lowered or removed
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 3 }] } }
          expect: &abandoned { denied: [target-not-abandoned] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: null }] } }
          expect: *abandoned
        - name: nor by a write that takes its revision away too
          patch: { status: { latestAvailableRevision: 3, nodeStatuses: [*cleared] } }
          expect: { denied: [target-not-abandoned], warned: [latest-available-monotonic] }

    - name: the first target of all is guarded, though every other number is absent
      object:
        status:
          latestAvailableRevision: 1
          nodeStatuses: [{ $patch: replace }, { nodeName: master-0, targetRevision: 1 }]
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: null }] } }
          expect: *abandoned
        - patch: { status: { nodeStatuses: [{ <<: *cleared, lastFailedRevision: 1 }] } }
          expect: allowed

    - name: a target that the node is past may be cleared
      object: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 1 }] } }
      steps:
        - patch: { status: { nodeStatuses: [*cleared] } }
          expect: allowed

    - name: a failure ends the target that failed, and no other
      object: { status: { nodeStatuses: [{ nodeName: master-0, lastFailedRevision: 5, lastFailedCount: 3 }] } }
      steps:
        - patch: { status: { nodeStatuses: [{ <<: *cleared, lastFailedRevision: 3, lastFailedCount: 4 }] } }
          expect: *abandoned
        - patch: { status: { nodeStatuses: [{ <<: *cleared, lastFailedCount: 4 }] } }
          expect: *abandoned
        - name: the count starts again
          patch: { status: { nodeStatuses: [{ <<: *cleared, lastFailedRevision: 4, lastFailedCount: 1 }] } }
          expect: allowed

    - name: a record left from an earlier try does not count
      object:
        status:
          nodeStatuses:
            - { nodeName: master-0, lastFailedRevision: 4, lastFailedReason: InstallerFailed, lastFailedCount: 2 }
      steps:
        - patch: { status: { nodeStatuses: [*cleared] } }
          expect: *abandoned
        - patch: { status: { nodeStatuses: [{ <<: *cleared, lastFailedCount: 1 }] } }
          expect: *abandoned
        - patch: { status: { nodeStatuses: [{ <<: *cleared, lastFailedCount: 3 }] } }
          expect: allowed

    - name: a retry that still sees the failed operand clears the target with the same count
      object:
        status:
          nodeStatuses:
            - { nodeName: master-0, lastFailedRevision: 4, lastFailedReason: OperandFailed, lastFailedCount: 1 }
      steps:
        - patch: { status: { nodeStatuses: [*cleared] } }
          expect: allowed
        - patch: { status: { latestAvailableRevision: 5, nodeStatuses: [{ nodeName: master-0, targetRevision: 5 }] } }
          expect: allowed
        - name: the record says nothing of a newer target
          patch: { status: { nodeStatuses: [*cleared] } }
          expect: *abandoned

    - name: an absent count is zero
      object: { status: { nodeStatuses: [{ nodeName: master-0, lastFailedRevision: 4 }] } }
      steps:
        - patch: { status: { nodeStatuses: [*cleared] } }
          expect: *abandoned
        - patch: { status: { nodeStatuses: [{ <<: *cleared, lastFailedCount: 1 }] } }
          expect: allowed

    - name: a fallback keeps its target
      object: { status: { nodeStatuses: [{ nodeName: master-0, lastFailedRevision: 4 }] } }
      steps:
        - patch:
            {
              status:
                { nodeStatuses: [{ <<: *cleared, lastFailedReason: OperandFailedFallback, lastFallbackCount: 1 }] },
            }
          expect: *abandoned

    - name: an absent count is above a negative one
      object: { status: { nodeStatuses: [{ nodeName: master-0, lastFailedRevision: 4, lastFailedCount: -1 }] } }
      steps:
        - patch: { status: { nodeStatuses: [{ <<: *cleared, lastFailedCount: null }] } }
          expect: allowed

    - name: an absent number equals a target of zero
      object:
        status:
          latestAvailableRevision: null
          nodeStatuses: [{ $patch: replace }, { nodeName: master-0, targetRevision: 0 }]
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, currentRevision: -1, targetRevision: null }] } }
          expect: { denied: [current-follows-target] }
        - patch:
            { status: { nodeStatuses: [&negative { nodeName: master-0, currentRevision: -1, targetRevision: -1 }] } }
          expect: { denied: [current-follows-target, target-not-abandoned], warned: [target-above-current] }
        - patch: { status: { nodeStatuses: [{ <<: *negative, lastFailedCount: 1 }] } }
          expect: { denied: [current-follows-target], warned: [target-above-current] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: -1 }] } }
          expect: { warned: [target-above-current] }

    - name: a target is a revision that exists
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 5 }] } }
          expect:
            denied: [target-within-latest]
            messages: ["node master-0 cannot be sent to revision 5: latestAvailableRevision is 4"]
        - name: one write may bring both
          patch: { status: { latestAvailableRevision: 5, nodeStatuses: [{ nodeName: master-0, targetRevision: 5 }] } }
          expect: allowed

    - name: the newest ConfigMap is deleted in the middle of a rollout
      steps:
        - patch: { status: { latestAvailableRevision: 3 } }
          expect: { warned: [latest-available-monotonic] }
        - patch: { status: { nodeStatuses: [{ <<: *cleared, currentRevision: 4 }] } }
          expect: { warned: [current-within-latest] }

    - name: a stale operator cannot free the next node by lowering the latest revision first
      steps:
        - patch: { status: { latestAvailableRevision: 3 } }
          expect: { warned: [latest-available-monotonic] }
        - patch: { status: { nodeStatuses: [*cleared] } }
          expect: *abandoned
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: null }] } }
          expect: *abandoned

    - name: a target above the latest revision can heal
      object: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 99 }] } }
      steps:
        - name: other fields may change
          patch: { status: { latestAvailableRevision: 5 } }
          expect: allowed
        - name: but not to another revision that does not exist
          patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 6 }] } }
          expect: { denied: [target-within-latest], exempted: [target-above-latest] }
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: 5 }] } }
          expect: &healed { exempted: [target-above-latest] }

    - name: so can a target on an object with no revision at all
      object:
        status:
          latestAvailableRevision: null
          nodeStatuses: [{ $patch: replace }, { nodeName: master-0, targetRevision: 2 }]
      steps:
        - patch: { status: { latestAvailableRevision: 1, nodeStatuses: [{ nodeName: master-0, targetRevision: 1 }] } }
          expect: *healed

    - name: with no revision at all, a target is still not cleared, and a negative one counts
      object:
        status:
          latestAvailableRevision: null
          nodeStatuses: [{ $patch: replace }, { nodeName: master-0, targetRevision: 1 }]
      steps:
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: null }] } }
          expect: *abandoned
        - patch:
            { status: { latestAvailableRevision: -1, nodeStatuses: [{ nodeName: master-0, targetRevision: null }] } }
          expect:
            denied: [target-not-abandoned, target-within-latest]
            warned: [current-within-latest, latest-available-monotonic]
        - patch: { status: { nodeStatuses: [{ nodeName: master-0, targetRevision: -1 }] } }
          expect: { exempted: [target-above-latest], warned: [target-above-current] }
        - patch: { status: { nodeStatuses: null } }
          expect: { warned: [rolling-entry-stays] }

    - name: the latest revision climbs again from nothing, and a node is sent to the one that it has
      object:
        status:
          latestAvailableRevision: 1
          nodeStatuses: [{ $patch: replace }, { nodeName: master-0, currentRevision: 1 }]
      steps:
        - patch: { status: { latestAvailableRevision: null } }
          expect: { warned: [current-within-latest, latest-available-monotonic] }
        - patch: { status: { latestAvailableRevision: 1, nodeStatuses: [{ nodeName: master-0, targetRevision: 1 }] } }
          expect: { warned: [target-above-current] }

  equivalent:
    - in: rules.target-above-current
      from: self.?currentRevision.orValue(0)
      to: self.?currentRevision.orValue(-1)
      reason: the two differ only for a target of 0, which has passed already
