apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: kinds }
spec:
  policies: [policy.yaml]
  tests:
    - name: a Deployment rolls out, and its next rollout runs out of time
      objects:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: web, generation: 1 }
          spec: { replicas: 2, progressDeadlineSeconds: 600 }
      steps:
        - expect: { notReady: [deployment-rolled-out], messages: [replicas is 0 of 2] }
        - objects:
            - &deployment
              kind: Deployment
              metadata: &web { name: web }
              status: { observedGeneration: 1, replicas: 3, updatedReplicas: 2, readyReplicas: 3, availableReplicas: 3 }
          expect: { notReady: [deployment-rolled-out], messages: [old replicas] }
        - objects:
            - <<: *deployment
              status:
                replicas: 2
                conditions:
                  - { type: Available, status: "True" }
                  - { type: Progressing, status: "True", reason: NewReplicaSetAvailable }
          expect: ready
        - objects:
            - <<: *deployment
              status: { conditions: [{ type: Progressing, status: "False", reason: ProgressDeadlineExceeded }] }
          expect: { terminal: [not-failed], notReady: [deployment-rolled-out] }
        - name: a new spec may mend it
          objects: [{ kind: Deployment, metadata: { name: web, generation: 2 } }]
          expect: { notReady: [generation-observed, deployment-rolled-out] }

    - name: a StatefulSet
      objects:
        - apiVersion: apps/v1
          kind: StatefulSet
          metadata: *web
          spec: { replicas: 3 }
          status: { replicas: 3, readyReplicas: 3, currentReplicas: 3, updatedReplicas: 1, updateRevision: b }
      steps:
        - expect: { notReady: [statefulset-rolled-out], messages: [new revision] }
        - objects:
            [{ kind: StatefulSet, metadata: *web, spec: { updateStrategy: { rollingUpdate: { partition: 2 } } } }]
          expect: ready
        - objects: [{ kind: StatefulSet, metadata: *web, status: { readyReplicas: 2 } }]
          expect: { notReady: [statefulset-rolled-out], messages: [readyReplicas is 2 of 3] }
        - objects: [{ kind: StatefulSet, metadata: *web, spec: { updateStrategy: { type: OnDelete } } }]
          expect: { notReady: [statefulset-rolled-out] }
        - objects: [{ kind: StatefulSet, metadata: *web, status: { readyReplicas: 3, updatedReplicas: 2 } }]
          expect: { notReady: [statefulset-rolled-out], messages: [new revision] }
        - objects: [{ kind: StatefulSet, metadata: *web, status: { currentReplicas: 0, updatedReplicas: 3 } }]
          expect: ready

    - name: a DaemonSet and a ReplicaSet
      objects:
        - apiVersion: apps/v1
          kind: DaemonSet
          metadata: { name: web, generation: 1 }
          status: { desiredNumberScheduled: 0 }
        - { apiVersion: apps/v1, kind: ReplicaSet, metadata: *web, status: { replicas: 1, readyReplicas: 1 } }
      steps:
        - expect: { notReady: [daemonset-rolled-out, replicaset-available], messages: [has not seen it] }
        - objects:
            - { kind: DaemonSet, metadata: *web, status: { observedGeneration: 1 } }
            - { kind: ReplicaSet, metadata: *web, status: { fullyLabeledReplicas: 1, availableReplicas: 1 } }
          expect: ready
        - objects: [{ kind: DaemonSet, metadata: *web, status: { desiredNumberScheduled: 1 } }]
          expect: { notReady: [daemonset-rolled-out] }

    - name: a Job starts, and fails
      objects: [{ apiVersion: batch/v1, kind: Job, metadata: *web }]
      steps:
        - expect: { notReady: [job-started, job-complete] }
        - objects: [{ kind: Job, metadata: *web, status: { startTime: "2026-03-01T10:00:00Z" } }]
          expect: { notReady: [job-complete] }
        - objects: [{ kind: Job, metadata: *web, status: { conditions: [{ type: Failed, status: "True" }] } }]
          expect: { terminal: [not-failed] }

    - name: a Pod
      objects:
        - apiVersion: v1
          kind: Pod
          metadata: *web
          status:
            phase: Running
            containerStatuses: [{ name: app, state: { waiting: { reason: CrashLoopBackOff } } }]
      steps:
        - expect: { notReady: [pod-ready], messages: [app is in CrashLoopBackOff] }
        - objects: [{ kind: Pod, metadata: *web, status: { conditions: [{ type: Ready, status: "True" }] } }]
          expect: ready
        - objects: [{ kind: Pod, metadata: *web, status: { phase: Failed } }]
          expect: { terminal: [pod-not-failed] }
        - objects: [{ kind: Pod, metadata: { name: web, deletionTimestamp: "2026-03-01T10:00:00Z" } }]
          expect: { notReady: [not-terminating], terminal: [pod-not-failed] }

    - name: a claim, a Service, an Ingress, a CRD and a ConfigMap
      objects:
        - { apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: *web }
        - { apiVersion: v1, kind: PersistentVolumeClaim, metadata: *web }
        - { apiVersion: v1, kind: Service, metadata: *web, spec: { type: LoadBalancer } }
        - { apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: *web }
        - { apiVersion: v1, kind: ConfigMap, metadata: *web }
      steps:
        - expect: { notReady: [claim-bound, service-has-ip, ingress-has-address, crd-established] }
        - objects:
            - { kind: PersistentVolumeClaim, metadata: *web, status: { phase: Bound } }
            - { kind: Service, metadata: *web, status: &address { loadBalancer: { ingress: [{ ip: 192.0.2.7 }] } } }
            - { kind: Ingress, metadata: *web, status: *address }
            - kind: CustomResourceDefinition
              metadata: *web
              status: { conditions: [{ type: Established, status: "True" }] }
          expect: ready

    - name: a custom resource, though it has the name of a built-in kind
      objects: [&custom { apiVersion: example.com/v1, kind: Job, metadata: { name: web, generation: 2 }, spec: {} }]
      steps:
        - expect: { notReady: [has-status] }
        - objects: [{ <<: *custom, status: { conditions: [{ type: Ready, status: "False", reason: NoQuorum }] } }]
          expect: { notReady: [condition-true], messages: ["Ready is False: NoQuorum"] }
        - objects: [{ <<: *custom, status: { conditions: [{ type: Ready, status: "True", observedGeneration: 1 }] } }]
          expect: { notReady: [condition-current] }
        - objects: [{ <<: *custom, status: { conditions: [{ type: Reconciling, status: "True" }] } }]
          expect: { notReady: [not-reconciling, status-understood] }
        - objects: [{ <<: *custom, status: { conditions: [{ type: Stalled, status: "True" }] } }]
          expect: { terminal: [not-failed], notReady: [status-understood] }
        - objects: [{ <<: *custom, status: { conditions: [{ type: Ready, status: "True", observedGeneration: 2 }] } }]
          expect: ready

    - name: a condition is asked for
      params: { condition: available }
      objects: [*custom]
      steps:
        - expect: { notReady: [condition-true], messages: [has no condition available] }
        - objects: [{ <<: *custom, status: { conditions: [{ type: Available, status: "False" }] } }]
          expect: { notReady: [condition-true] }
        - objects: [{ <<: *custom, status: { conditions: [{ type: Available, status: "True" }] } }]
          expect: ready

    - name: an entry of a load balancer may have no address
      objects:
        - { apiVersion: v1, kind: Service, metadata: { name: a }, spec: { type: LoadBalancer } }
        - { apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: { name: a } }
      steps:
        - objects:
            - {
                kind: Service,
                metadata: { name: a },
                status: &portOnly { loadBalancer: { ingress: [&port { ports: [] }] } },
              }
            - { kind: Ingress, metadata: { name: a }, status: *portOnly }
          expect: { notReady: [service-has-ip, ingress-has-address] }
        - objects:
            - {
                kind: Service,
                metadata: { name: a },
                status: &named { loadBalancer: { ingress: [*port, { hostname: lb }] } },
              }
            - { kind: Ingress, metadata: { name: a }, status: *named }
          expect: ready

    - name: a workload of no replicas must have been seen
      objects:
        - { apiVersion: apps/v1, kind: StatefulSet, metadata: &new { name: a, generation: 1 }, spec: { replicas: 0 } }
        - { apiVersion: apps/v1, kind: ReplicaSet, metadata: *new, spec: { replicas: 0 } }
      steps:
        - expect: { notReady: [statefulset-rolled-out, replicaset-available], messages: [has not seen it] }
        - objects:
            - { kind: StatefulSet, metadata: *new, status: { observedGeneration: 1 } }
            - { kind: ReplicaSet, metadata: *new, status: { observedGeneration: 1 } }
          expect: ready
