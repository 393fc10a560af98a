apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: evidence }
spec:
  policies: [policy.yaml]
  objects: [&kiln { apiVersion: example.com/v1, kind: Kiln, metadata: { name: a, generation: 2 } }]
  tests:
    - name: a phase or a state
      steps:
        - objects: [{ <<: *kiln, status: { phase: Glazing, state: { name: Ready } } }]
          expect: { notReady: [status-understood], messages: [--param condition=TYPE] }
        - objects: [{ <<: *kiln, status: { phase: pending } }]
          expect: { notReady: [phase-ready] }
        - objects: [{ <<: *kiln, status: { phase: Glazing, state: RUNNING } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { state: Failed } }]
          expect: { notReady: [phase-ready] }

    - name: without Ready, each of the other conditions must be True
      steps:
        - objects: [{ <<: *kiln, status: { conditions: [&other { type: Hot, status: "False" }] } }]
          expect: { notReady: [status-understood] }
        - objects: [{ <<: *kiln, status: { conditions: [*other, &accepted { type: Accepted, status: "True" }] } }]
          expect: ready
        - objects:
            [
              {
                <<: *kiln,
                status: { conditions: [*accepted, &down { type: Available, status: "False", observedGeneration: 1 }] },
              },
            ]
          expect: { notReady: [condition-true, condition-current] }
        - objects: [{ <<: *kiln, status: { conditions: [*down, &ready { type: Ready, status: true }] } }]
          expect: ready

    - name: a failure outweighs Ready
      steps:
        - objects: [{ <<: *kiln, status: { conditions: [*ready, &failed { type: SyncFailed, status: "True" }] } }]
          expect: { notReady: [not-degraded], messages: [SyncFailed is True] }
        - objects: [{ <<: *kiln, status: { conditions: [*ready, { type: PodsHealthy, status: "False" }] } }]
          expect: { notReady: [not-degraded] }
        - objects:
            - <<: *kiln
              status:
                conditions:
                  - *ready
                  - { type: Degraded, status: "False" }
                  - { type: Synced, status: "True" }
                  - { type: Installed, status: Unknown }
          expect: ready

    - name: the condition that is asked for takes the place of the guesses, but not of Ready
      params: { condition: Fired }
      steps:
        - objects:
            [
              {
                <<: *kiln,
                status: { phase: Pending, conditions: [&fired { type: Fired, status: "True" }, *down, *failed] },
              },
            ]
          expect: ready
        - objects: [{ <<: *kiln, status: { conditions: [*fired, { type: Ready, status: "False" }] } }]
          expect: { notReady: [condition-true] }
        - objects: [{ <<: *kiln, status: { conditions: [], parents: [{ conditions: [*fired] }] } }]
          expect: ready

    - name: each parent of a route has conditions of its own
      steps:
        - objects: [{ <<: *kiln, status: { parents: [{ conditions: [*accepted] }, {}] } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { ancestors: [{ conditions: [{ type: Accepted, status: "False" }] }] } }]
          expect: { notReady: [condition-true] }
        - objects: [{ <<: *kiln, status: { ancestors: [{ conditions: [{ <<: *accepted, observedGeneration: 1 }] }] } }]
          expect: { notReady: [condition-current], messages: ["Accepted is about generation 1, not 2"] }

    - name: observedGeneration may be a string, and one that is no number is passed over
      steps:
        - objects: [{ <<: *kiln, status: { phase: Healthy, observedGeneration: "2" } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { observedGeneration: "1" } }]
          expect: { notReady: [generation-observed] }
        - objects: [{ <<: *kiln, status: { observedGeneration: 6886f85bf9 } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { observedGeneration: "1", conditions: [{ type: Stalled, status: "True" }] } }]
          expect: { notReady: [generation-observed] }
        - objects: [{ <<: *kiln, status: { observedGeneration: 6886f85bf9 } }]
          expect: { terminal: [not-failed] }
        - objects: [{ kind: Kiln, metadata: { name: a, generation: null }, status: { observedGeneration: 1 } }]
          expect: { terminal: [not-failed] }

    - name: conditions of another shape are no evidence
      steps:
        - objects: [{ <<: *kiln, status: { conditions: { type: Ready } } }]
          expect: { notReady: [status-understood] }
        - objects: [{ <<: *kiln, status: { conditions: healthy } }]
          expect: { notReady: [status-understood] }
        - objects: [{ <<: *kiln, status: { conditions: [{ status: "True" }, { type: Ready }] } }]
          expect: { notReady: [status-understood] }

    - name: some built-in kinds have nothing to roll out
      objects:
        - { apiVersion: v1, kind: ResourceQuota, metadata: &a { name: a } }
        - { apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: *a }
        - { apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: *a }
        - { apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, metadata: *a }
        - { apiVersion: v1, kind: ReplicationController, metadata: *a }
        - { <<: *kiln, status: { phase: Ready } }
      steps:
        - expect: { notReady: [replicaset-available] }
        - objects: [{ kind: ReplicationController, metadata: *a, spec: { replicas: 0 } }]
          expect: ready
