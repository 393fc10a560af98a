apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: conditions }
spec:
  policies: [policy.yaml]
  tests:
    - name: a Ready condition does not decide for a built-in kind
      objects:
        - apiVersion: v1
          kind: Service
          metadata: { name: a, generation: 2 }
          status: { phase: Failed, conditions: [&stale { type: Ready, status: "False", observedGeneration: 1 }] }
        - {
            apiVersion: batch/v1,
            kind: CronJob,
            metadata: { name: a, generation: 2 },
            status: { conditions: [*stale] },
          }
        - {
            apiVersion: policy/v1,
            kind: PodDisruptionBudget,
            metadata: { name: a, generation: 2 },
            status: { conditions: [*stale] },
          }
        - {
            apiVersion: v1,
            kind: PersistentVolumeClaim,
            metadata: { name: a, generation: 2 },
            status: { phase: Bound, conditions: [*stale] },
          }
        - {
            apiVersion: v1,
            kind: Pod,
            metadata: { name: a, generation: 2 },
            status: { phase: Succeeded, conditions: [*stale] },
          }
        - {
            apiVersion: apps/v1,
            kind: DaemonSet,
            metadata: { name: a, generation: 2 },
            status: { observedGeneration: 2, desiredNumberScheduled: 0, conditions: [*stale] },
          }
        - {
            apiVersion: apps/v1,
            kind: Deployment,
            metadata: { name: a, generation: 2 },
            spec: { replicas: 0 },
            status: { conditions: [*stale, { type: Available, status: "True" }] },
          }
        - {
            apiVersion: apps/v1,
            kind: ReplicaSet,
            metadata: { name: a, generation: 2 },
            spec: { replicas: 0 },
            status: { observedGeneration: 2, conditions: [*stale] },
          }
        - {
            apiVersion: apps/v1,
            kind: StatefulSet,
            metadata: { name: a, generation: 2 },
            spec: { replicas: 0 },
            status: { observedGeneration: 2, conditions: [*stale] },
          }
        - {
            apiVersion: batch/v1,
            kind: Job,
            metadata: { name: a, generation: 2 },
            status: { conditions: [*stale, { type: Complete, status: "True" }] },
          }
        - {
            apiVersion: apiextensions.k8s.io/v1,
            kind: CustomResourceDefinition,
            metadata: { name: a, generation: 2 },
            status: { conditions: [*stale, { type: Established, status: "True" }] },
          }
      steps: [{ expect: ready }]

    - name: a rule for a built-in kind leaves its namesakes and its neighbours alone
      objects:
        - &namesake { apiVersion: example.com/v1, kind: Deployment, metadata: { name: a }, status: { phase: Ready } }
        - { <<: *namesake, kind: StatefulSet }
        - { <<: *namesake, kind: DaemonSet }
        - { <<: *namesake, kind: ReplicaSet }
        - { <<: *namesake, kind: PersistentVolumeClaim }
        - { <<: *namesake, kind: CustomResourceDefinition }
        - { <<: *namesake, kind: Ingress }
        - { <<: *namesake, kind: Pod }
        - { <<: *namesake, kind: Service, spec: { type: LoadBalancer } }
        - { <<: *namesake, apiVersion: v1, kind: PersistentVolume, spec: { type: LoadBalancer } }
        - { <<: *namesake, apiVersion: apiextensions.k8s.io/v1, kind: Other }
        - <<: *namesake
          kind: Job
          status:
            phase: Ready
            conditions:
              - { type: Ready, status: "True" }
              - { type: NamesAccepted, status: "False" }
              - { type: Progressing, status: "True", reason: ProgressDeadlineExceeded }
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: b }
          spec: { replicas: 0 }
          status: { conditions: [{ type: Available, status: "True", reason: ProgressDeadlineExceeded }] }
      steps:
        - expect: ready
        - name: their failures do not end the wait
          objects:
            - { <<: *namesake, kind: Pod, status: { phase: Failed } }
            - { <<: *namesake, apiVersion: v1, kind: PersistentVolume, status: { phase: Failed } }
            - { <<: *namesake, kind: Job, status: { conditions: [{ type: Failed, status: "True" }] } }
          expect: { notReady: [phase-ready, not-degraded] }

    - name: conditions of another shape are passed over
      objects:
        - {
            apiVersion: example.com/v1,
            kind: Widget,
            metadata: { name: a, generation: 2 },
            status: { phase: Ready, conditions: healthy },
          }
      steps:
        - expect: ready
        - objects:
            [
              {
                kind: Widget,
                metadata: { name: a },
                status:
                  {
                    conditions:
                      [
                        { status: "True", observedGeneration: 1 },
                        { status: "False" },
                        { type: Stalled, status: "False" },
                        { type: Reconciling },
                        { type: Stalled },
                        { type: Ready, observedGeneration: 1 },
                      ],
                  },
              },
            ]
          expect: ready

    - name: only a True Stalled or Reconciling counts, and only for the present spec
      objects:
        - {
            apiVersion: example.com/v1,
            kind: Widget,
            metadata: { name: a, generation: 2 },
            status:
              {
                phase: Ready,
                conditions:
                  [
                    { type: Stalled, status: "False", observedGeneration: 1 },
                    { type: Reconciling, status: "False" },
                    { type: Other, status: "True", observedGeneration: 1 },
                  ],
              },
          }
      steps:
        - expect: ready
        - objects:
            [
              {
                kind: Widget,
                metadata: { name: a },
                status: { conditions: [{ type: Stalled, status: "True", observedGeneration: 1 }] },
              },
            ]
          expect: { notReady: [condition-current] }
        - objects:
            [
              {
                kind: Widget,
                metadata: { name: a },
                status: { conditions: [{ type: Stalled, status: "True", observedGeneration: 2 }] },
              },
            ]
          expect: { terminal: [not-failed] }
        - objects:
            [
              {
                kind: Widget,
                metadata: { name: a },
                status: { conditions: [{ type: Stalled, status: "True", observedGeneration: 0 }] },
              },
            ]
          expect: { terminal: [not-failed] }
        - objects:
            [
              {
                kind: Widget,
                metadata: { name: a, generation: null },
                status: { conditions: [{ type: Stalled, status: "True", observedGeneration: 1 }] },
              },
            ]
          expect: { terminal: [not-failed] }
        - objects:
            [{ kind: Widget, metadata: { name: a }, status: { conditions: [{ type: Ready, status: "Unknown" }] } }]
          expect: { notReady: [condition-true] }

    - name: the condition that is asked for must be current
      params: { condition: Synced }
      objects:
        - {
            apiVersion: example.com/v1,
            kind: Widget,
            metadata: { name: a, generation: 2 },
            status: { conditions: [{ type: Other, status: "True" }] },
          }
      steps:
        - expect: { notReady: [condition-true], messages: [has no condition] }
        - objects:
            [
              {
                kind: Widget,
                metadata: { name: a },
                status: { conditions: [{ type: Synced, status: "True", observedGeneration: 1 }] },
              },
            ]
          expect: { notReady: [condition-current] }
        - objects:
            [
              {
                kind: Widget,
                metadata: { name: a },
                status:
                  {
                    conditions:
                      [{ type: Synced, status: "True", observedGeneration: 2 }, { type: Other, status: "False" }],
                  },
              },
            ]
          expect: ready
