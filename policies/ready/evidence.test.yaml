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
        - objects: [{ <<: *kiln, status: { parents: [{ conditions: [*accepted] }, { conditions: [*ready] }, {}] } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { ancestors: [{ conditions: [{ type: Accepted, status: "False" }] }] } }]
          expect: { notReady: [condition-true] }
        - objects: [{ <<: *kiln, status: { ancestors: [{ conditions: [{ <<: *accepted, observedGeneration: 1 }] }] } }]
          expect: { notReady: [condition-current], messages: ["Accepted is about generation 1, not 2"] }

    - name: a failure counts below a parent or a listener too
      steps:
        - objects:
            [{ <<: *kiln, status: { parents: [{ conditions: [*accepted, { type: ResolvedRefs, status: "False" }] }] } }]
          expect: { notReady: [not-degraded], messages: [ResolvedRefs is False] }
        - objects: [{ <<: *kiln, status: { parents: null, conditions: [*accepted], listeners: 2 } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { listeners: [http, {}, &open { conditions: [*accepted, *other] }] } }]
          expect: ready
        - objects:
            [{ <<: *kiln, status: { listeners: [*open, { conditions: [{ type: Programmed, status: "False" }] }] } }]
          expect: { notReady: [listeners-ready], messages: [Programmed is False] }
        - objects:
            - <<: *kiln
              status: { listeners: [{ conditions: [{ type: ResolvedRefs, status: Unknown, reason: Pending }] }] }
          expect: { notReady: [listeners-ready], messages: ["ResolvedRefs is Unknown: Pending"] }

    - name: a route waits for each of its parents
      steps:
        - objects: [{ <<: *kiln, spec: { parentRefs: [{ name: inner }, { name: outer }] } }]
          expect: { notReady: [has-status] }
        - objects:
            [{ <<: *kiln, status: { parents: [&inner { parentRef: { name: inner }, conditions: [*accepted] }] } }]
          expect: { notReady: [parents-reported], messages: [its parent outer] }
        - objects: [{ <<: *kiln, status: { parents: [*inner, { <<: *inner, parentRef: { name: outer } }] } }]
          expect: ready

    - name: the condition that is asked for outweighs listeners, missing parents and other fields
      params: { condition: Accepted }
      steps:
        - objects:
            - <<: *kiln
              spec: { parentRefs: [{ name: outer }] }
              status:
                { parents: [*inner], listeners: [{ conditions: [{ type: Accepted, status: "False" }] }], ready: false }
          expect: ready

    - name: a condition that denies a failure is none
      steps:
        - objects:
            - <<: *kiln
              status:
                { conditions: [*ready, { type: NoError, status: "True" }, { type: DiskNotDegraded, status: "True" }] }
          expect: ready

    - name: the fields of a status outweigh its phase, but not Ready
      steps:
        - objects: [{ <<: *kiln, status: { phase: Running, ready: false, conditions: [{ type: Ready }] } }]
          expect: { notReady: [fields-agree], messages: [ready is false] }
        - objects: [{ <<: *kiln, status: { ready: true, readyReplicas: 0 } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { replicas: 2, readyReplicas: 1 } }]
          expect: { notReady: [fields-agree], messages: [readyReplicas is 1 of 2] }
        - objects: [{ <<: *kiln, status: { readyReplicas: 2 } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { readyReplicas: 3 } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { availableReplicas: 1 } }]
          expect: { notReady: [fields-agree], messages: [availableReplicas is 1 of 2] }
        - objects: [{ <<: *kiln, status: { replicas: [a, b] } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { replicas: 2, conditions: [*accepted, *ready] } }]
          expect: ready

    - name: without a Ready condition, a part that is not ready holds the whole
      steps:
        - objects: [{ <<: *kiln, status: { phase: Running, conditions: [&part { type: DoorReady, status: "False" }] } }]
          expect: { notReady: [fields-agree], messages: [DoorReady is False] }
        - objects: [{ <<: *kiln, status: { conditions: [*part, *ready] } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { conditions: [{ type: DoorReady, status: "True" }] } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { conditions: [{ type: DoorNotReady, status: "False" }] } }]
          expect: ready

    - name: without a Ready condition, Progressing holds it, unless its reason says that it is done
      steps:
        - objects: [{ <<: *kiln, status: { conditions: [*accepted, &busy { type: Progressing, status: "True" }] } }]
          expect: { notReady: [fields-agree], messages: [Progressing is True] }
        - objects: [{ <<: *kiln, status: { conditions: [*accepted, { <<: *busy, reason: NewReplicaSetAvailable }] } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { conditions: [*accepted, { <<: *busy, status: "False" }] } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { conditions: [*ready, *busy] } }]
          expect: ready

    - name: bad health outweighs a phase, and good health is no evidence
      steps:
        - objects: [{ <<: *kiln, status: { phase: Ready, health: red } }]
          expect: { notReady: [phase-ready], messages: [health is red] }
        - objects: [{ <<: *kiln, status: { health: { disk: Failed } } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { phase: Glazing, health: Healthy } }]
          expect: { notReady: [status-understood] }

    - name: a condition may be in lower case
      steps:
        - objects: [{ <<: *kiln, status: { conditions: [{ type: ready, status: "true" }] } }]
          expect: ready
        - objects: [{ <<: *kiln, status: { phase: Running, conditions: [{ type: ready, status: "false" }] } }]
          expect: { notReady: [condition-true], messages: [Ready is False] }
        - objects: [{ <<: *kiln, status: { conditions: [*ready, { type: degraded, status: true }] } }]
          expect: { notReady: [not-degraded] }
        - objects: [{ <<: *kiln, status: { conditions: [*ready, { type: Synced, status: "false" }] } }]
          expect: { notReady: [not-degraded] }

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
