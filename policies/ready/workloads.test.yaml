apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: workloads }
spec:
  policies: [policy.yaml]
  tests:
    - name: a Deployment needs each count, and then its conditions
      objects:
        - { apiVersion: apps/v1, kind: Deployment, metadata: { name: a } }
      steps:
        - expect: { notReady: [deployment-rolled-out], messages: [replicas is 0 of 1] }
        - objects: [{ kind: Deployment, metadata: { name: a }, status: { replicas: 1 } }]
          expect: { notReady: [deployment-rolled-out], messages: [updatedReplicas is 0 of 1] }
        - objects: [{ kind: Deployment, metadata: { name: a }, status: { updatedReplicas: 1 } }]
          expect: { notReady: [deployment-rolled-out], messages: [readyReplicas is 0 of 1] }
        - objects: [{ kind: Deployment, metadata: { name: a }, status: { readyReplicas: 1 } }]
          expect: { notReady: [deployment-rolled-out], messages: [availableReplicas is 0 of 1] }
        - objects:
            [
              {
                kind: Deployment,
                metadata: { name: a },
                status:
                  {
                    availableReplicas: 1,
                    conditions: [{ type: Available, status: "False" }, { type: Other, status: "True" }],
                  },
              },
            ]
          expect: { notReady: [deployment-rolled-out], messages: [it is not Available] }
        - objects:
            [{ kind: Deployment, metadata: { name: a }, status: { conditions: [{ type: Available, status: "True" }] } }]
          expect: ready
        - objects:
            [
              {
                kind: Deployment,
                metadata: { name: a },
                spec: { progressDeadlineSeconds: 600 },
                status:
                  {
                    conditions:
                      [
                        { type: Available, status: "True" },
                        { type: Progressing, status: "True", reason: ReplicaSetUpdated },
                      ],
                  },
              },
            ]
          expect: { notReady: [deployment-rolled-out], messages: [new ReplicaSet] }
        - objects:
            [
              {
                kind: Deployment,
                metadata: { name: a },
                status:
                  {
                    conditions:
                      [
                        { type: Available, status: "True", reason: NewReplicaSetAvailable },
                        { type: Progressing, status: "Unknown", reason: NewReplicaSetAvailable },
                      ],
                  },
              },
            ]
          expect: { notReady: [deployment-rolled-out], messages: [new ReplicaSet] }
        - objects: [{ kind: Deployment, metadata: { name: a }, spec: { progressDeadlineSeconds: 2147483647 } }]
          expect: ready

    - name: a paused Deployment is ready if it has rolled out
      objects:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: a }
          spec: { paused: true, progressDeadlineSeconds: 600 }
          status:
            replicas: 1
            updatedReplicas: 1
            readyReplicas: 1
            availableReplicas: 1
            conditions:
              - { type: Available, status: "True" }
              - { type: Progressing, status: Unknown, reason: DeploymentPaused }
      steps:
        - expect: ready
        - objects: [{ kind: Deployment, metadata: { name: a }, status: { updatedReplicas: 0 } }]
          expect: { notReady: [deployment-rolled-out], messages: [updatedReplicas is 0 of 1] }

    - name: a StatefulSet needs each count, and one revision or its partition
      objects:
        - { apiVersion: apps/v1, kind: StatefulSet, metadata: { name: a } }
      steps:
        - expect: { notReady: [statefulset-rolled-out], messages: [replicas is 0 of 1] }
        - objects: [{ kind: StatefulSet, metadata: { name: a }, status: { replicas: 1 } }]
          expect: { notReady: [statefulset-rolled-out], messages: [readyReplicas is 0 of 1] }
        - objects: [{ kind: StatefulSet, metadata: { name: a }, status: { readyReplicas: 1 } }]
          expect: { notReady: [statefulset-rolled-out], messages: [currentReplicas is 0 of 1] }
        - objects:
            [
              {
                kind: StatefulSet,
                metadata: { name: a },
                status: { currentReplicas: 1, currentRevision: a, updateRevision: a },
              },
            ]
          expect: ready
        - objects: [{ kind: StatefulSet, metadata: { name: a }, status: { replicas: 2 } }]
          expect: { notReady: [statefulset-rolled-out], messages: [old replicas] }
        - objects:
            [
              {
                kind: StatefulSet,
                metadata: { name: a },
                spec: { updateStrategy: { rollingUpdate: { partition: 0 } } },
                status: { replicas: 1, currentReplicas: null },
              },
            ]
          expect: { notReady: [statefulset-rolled-out], messages: [new revision] }
        - objects:
            [
              {
                kind: StatefulSet,
                metadata: { name: a },
                spec: { updateStrategy: { rollingUpdate: { partition: 1 } } },
              },
            ]
          expect: ready

    - name: a DaemonSet needs each count
      objects:
        - {
            apiVersion: apps/v1,
            kind: DaemonSet,
            metadata: { name: a, generation: 1 },
            status: { observedGeneration: 1, desiredNumberScheduled: 1 },
          }
      steps:
        - expect: { notReady: [daemonset-rolled-out], messages: [currentNumberScheduled is 0 of 1] }
        - objects: [{ kind: DaemonSet, metadata: { name: a }, status: { currentNumberScheduled: 1 } }]
          expect: { notReady: [daemonset-rolled-out], messages: [updatedNumberScheduled is 0 of 1] }
        - objects: [{ kind: DaemonSet, metadata: { name: a }, status: { updatedNumberScheduled: 1 } }]
          expect: { notReady: [daemonset-rolled-out], messages: [numberReady is 0 of 1] }
        - objects: [{ kind: DaemonSet, metadata: { name: a }, status: { numberReady: 1 } }]
          expect: { notReady: [daemonset-rolled-out], messages: [numberAvailable is 0 of 1] }
        - objects: [{ kind: DaemonSet, metadata: { name: a }, status: { numberAvailable: 1 } }]
          expect: ready
        - objects: [{ kind: DaemonSet, metadata: { name: a, generation: null } }]
          expect: { notReady: [daemonset-rolled-out], messages: [has not seen it] }
        - objects: [{ kind: DaemonSet, metadata: { name: a, generation: 1 }, status: { desiredNumberScheduled: null } }]
          expect: { notReady: [daemonset-rolled-out], messages: [has not seen it] }

    - name: a ReplicaSet needs each count, and no failure
      objects:
        - { apiVersion: apps/v1, kind: ReplicaSet, metadata: { name: a } }
      steps:
        - expect: { notReady: [replicaset-available], messages: [fullyLabeledReplicas is 0 of 1] }
        - objects: [{ kind: ReplicaSet, metadata: { name: a }, status: { fullyLabeledReplicas: 1 } }]
          expect: { notReady: [replicaset-available], messages: [readyReplicas is 0 of 1] }
        - objects: [{ kind: ReplicaSet, metadata: { name: a }, status: { readyReplicas: 1 } }]
          expect: { notReady: [replicaset-available], messages: [availableReplicas is 0 of 1] }
        - objects:
            [
              {
                kind: ReplicaSet,
                metadata: { name: a },
                status:
                  {
                    availableReplicas: 1,
                    conditions: [{ type: ReplicaFailure, status: "False" }, { type: Other, status: "True" }],
                  },
              },
            ]
          expect: ready
        - objects: [{ kind: ReplicaSet, metadata: { name: a }, status: { replicas: 2 } }]
          expect: { notReady: [replicaset-available], messages: [old replicas] }
        - objects:
            [
              {
                kind: ReplicaSet,
                metadata: { name: a },
                status: { replicas: 1, conditions: [{ type: ReplicaFailure, status: "True", message: over quota }] },
              },
            ]
          expect: { notReady: [replicaset-available], messages: [over quota] }

    - name: nothing is lacking at no replicas
      objects:
        - {
            apiVersion: apps/v1,
            kind: Deployment,
            metadata: { name: a },
            spec: { replicas: 0 },
            status: { conditions: [{ type: Available, status: "True" }] },
          }
        - { apiVersion: apps/v1, kind: StatefulSet, metadata: { name: a }, spec: { replicas: 0 } }
        - { apiVersion: apps/v1, kind: ReplicaSet, metadata: { name: a }, spec: { replicas: 0 } }
      steps: [{ expect: ready }]

    - name: a Pod is Running and Ready, or has ended
      objects:
        - {
            apiVersion: v1,
            kind: Pod,
            metadata: { name: a },
            status: { phase: Pending, conditions: [{ type: Ready, status: "True" }] },
          }
      steps:
        - expect: { notReady: [pod-ready] }
        - objects:
            [
              {
                kind: Pod,
                metadata: { name: a },
                status:
                  {
                    phase: Running,
                    conditions: [{ type: Ready, status: "False" }, { type: Initialized, status: "True" }],
                  },
              },
            ]
          expect: { notReady: [pod-ready] }
        - objects: [{ kind: Pod, metadata: { name: a }, status: { phase: Succeeded } }]
          expect: ready

    - name: a Job with no start time
      objects:
        - {
            apiVersion: batch/v1,
            kind: Job,
            metadata: { name: a },
            status: { conditions: [{ type: Complete, status: "False" }, { type: Suspended, status: "True" }] },
          }
      steps:
        - expect: { notReady: [job-started, job-complete] }
        - objects: [{ kind: Job, metadata: { name: a }, spec: { suspend: true } }]
          expect: { notReady: [job-complete] }
        - objects:
            [
              {
                kind: Job,
                metadata: { name: a },
                status: { conditions: [{ type: Other, status: "True" }, { type: Failed, status: "False" }] },
              },
            ]
          expect: { notReady: [job-started, job-complete] }
        - objects: [{ kind: Job, metadata: { name: a }, status: { conditions: [{ type: Complete, status: "True" }] } }]
          expect: ready
        - objects: [{ kind: Job, metadata: { name: a }, status: { conditions: [{ type: Failed, status: "True" }] } }]
          expect: { terminal: [not-failed] }
        - objects: [{ kind: Job, metadata: { name: a, deletionTimestamp: "2026-03-01T10:00:00Z" } }]
          expect: { notReady: [not-terminating] }

    - name: a CRD whose names are taken
      objects:
        - {
            apiVersion: apiextensions.k8s.io/v1,
            kind: CustomResourceDefinition,
            metadata: { name: a },
            status: { conditions: [{ type: NamesAccepted, status: "True" }, { type: Established, status: "False" }] },
          }
      steps:
        - expect: { notReady: [crd-established] }
        - objects:
            [
              {
                kind: CustomResourceDefinition,
                metadata: { name: a },
                status: { conditions: [{ type: NamesAccepted, status: "False" }] },
              },
            ]
          expect: { terminal: [not-failed], notReady: [crd-established] }
