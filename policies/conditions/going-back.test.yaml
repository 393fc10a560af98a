apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: going-back }
spec:
  policies: [policy.yaml]
  match: [example.com/Widget/widgets, core/Pod/pods, core/Node/nodes, example.com/Pod/pods]
  object:
    apiVersion: example.com/v1
    kind: Widget
    metadata: { name: one, generation: 4 }
    status:
      conditions:
        - &ready { type: Ready, status: "True", reason: Done, lastTransitionTime: &ten 2026-03-01T10:00:00Z }
  tests:
    - name: status.observedGeneration does not fall
      object: { status: { observedGeneration: 4 } }
      steps:
        - { patch: { status: { phase: Running } }, expect: allowed }
        - patch: &third { status: { observedGeneration: 3 } }
          expect: &fell { warned: [status-observed-not-back], messages: [fell from 4 to 3] }

    - name: nor where the object has no generation
      object: { metadata: { generation: null }, status: { observedGeneration: 4 } }
      steps: [{ patch: *third, expect: *fell }]

    - name: after a restore it is ahead of the object, and may come down
      object: { status: { observedGeneration: 9 } }
      steps: [{ patch: *third, expect: allowed }]

    - name: one that is a string is not compared
      object: { status: { observedGeneration: 3, conditions: [{ type: Ready, observedGeneration: 3 }] } }
      steps:
        - { patch: { status: { observedGeneration: abc } }, expect: allowed }
        - { patch: *third, expect: allowed }

    - name: Ready is about the spec that the status is about
      object:
        status:
          observedGeneration: 2
          conditions: [{ type: Ready, observedGeneration: 2 }, { <<: *ready, type: Synced, observedGeneration: 1 }]
      steps:
        - patch: *third
          expect: &stale { warned: [ready-is-current], messages: [but the status is about generation 3] }
        - { name: a write that leaves both alone, patch: { status: { phase: Running } }, expect: allowed }
        - { patch: { status: { conditions: [{ type: Ready, message: again }] } }, expect: *stale }
        - { patch: { status: { conditions: [{ type: Ready, observedGeneration: 3 }] } }, expect: allowed }
        - name: a Ready that is not True claims nothing
          patch:
            status:
              observedGeneration: 4
              conditions: [{ type: Ready, status: "False", lastTransitionTime: &eleven 2026-03-01T11:00:00Z }]
          expect: allowed

    - name: an older copy of a condition comes back
      steps:
        - patch: &older
            status: { conditions: [{ type: Ready, status: "False", lastTransitionTime: 2026-03-01T09:00:00Z }] }
          expect: &back { warned: [time-not-back], messages: [went back from 2026-03-01T10:00:00Z] }
        - name: with the same status, it is a restamp
          patch: { status: { conditions: [{ type: Ready, lastTransitionTime: 2026-03-01T08:00:00Z }] } }
          expect: { warned: [time-follows-status] }
        - name: a time that is not set is not compared
          patch: { status: { conditions: [{ type: Ready, status: "True", lastTransitionTime: null }] } }
          expect: { warned: [condition-shape] }
        - { patch: *older, expect: allowed }

    - name: the kubelet restores a pod's stamps
      object: { apiVersion: v1, kind: Pod }
      steps: [{ patch: *older, expect: { exempted: [kubelet-restores] } }]

    - name: but not a node's
      object: { apiVersion: v1, kind: Node }
      steps: &warned [{ patch: *older, expect: *back }]

    - name: nor those of another group's Pod
      object: { kind: Pod }
      steps: *warned

    - name: a final condition is not dropped or reopened
      object: { status: { conditions: [&finished { <<: *ready, type: Finished }] } }
      steps:
        - { patch: { status: { phase: Running } }, expect: allowed }
        - patch: &drop { status: { conditions: [{ type: Finished, $patch: delete }] } }
          expect: &lost { warned: [final-condition-stays], messages: [Finished was True] }
        - { patch: { status: { conditions: [{ <<: *finished, observedGeneration: 4 }] } }, expect: allowed }
        - patch: { status: { conditions: [{ type: Finished, status: "False", lastTransitionTime: *eleven }] } }
          expect: *lost
        - { name: one that is False may go, patch: *drop, expect: allowed }

    - name: a new spec may reopen a final condition
      object: { status: { conditions: [{ <<: *finished, observedGeneration: 3 }] } }
      steps: [{ patch: *drop, expect: allowed }]

    - name: a new spec may reopen a final status
      object: { status: &over { observedGeneration: 3, phase: Completed, conditions: [*finished] } }
      steps: &reopen [{ patch: { status: { phase: Running, conditions: [] } }, expect: allowed }]

    - name: so may a deletion
      object:
        metadata: { generation: 3, deletionTimestamp: *ten }
        status: *over
      steps: *reopen

    - name: a final phase changes only to a deletion
      object: { status: { phase: completed } }
      steps:
        - { patch: { status: { observedGeneration: 4 } }, expect: allowed }
        - patch: { status: { phase: pending } }
          expect: { warned: [final-phase-stays], messages: ["went from completed, which is final, to pending"] }
        - &fail { patch: { status: { phase: Failed } }, expect: allowed }
        - { patch: { status: { phase: Deleting } }, expect: allowed }
        - *fail
        - { patch: { status: { phase: Terminating } }, expect: allowed }
        - *fail
        - { patch: { status: { phase: null } }, expect: { warned: [final-phase-stays], messages: [to nothing] } }

    - name: status.state is a phase too, if it is a string
      object: { status: { state: { code: 1 } } }
      steps:
        - { patch: { status: { state: Done } }, expect: allowed }
        - { patch: { status: { state: New } }, expect: { warned: [final-phase-stays] } }
