apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: registry }
spec:
  policies: [policy.yaml]
  object:
    apiVersion: config.openshift.io/v1
    kind: ClusterOperator
    metadata: { name: image-registry }
    status: { conditions: [{ type: Progressing, status: "False", reason: Ready }] }
  context:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: { namespace: openshift-image-registry, name: image-registry, generation: 4 }
      status: { observedGeneration: 4, replicas: 2, updatedReplicas: 2, availableReplicas: 1 }
  tests:
    - name: a pod is only coming back from a reboot
      steps:
        - patch: &start
            status: { conditions: [{ type: Progressing, status: "True", reason: DeploymentNotCompleted }] }
          expect: &needless { warned: [registry-needs-rollout] }
        - name: it is reported once
          patch: { status: { conditions: [{ type: Progressing, message: 1 of 2 pods }] } }
          expect: allowed

    - name: the Deployment has a new generation
      context:
        - kind: Deployment
          metadata: &registry { namespace: openshift-image-registry, name: image-registry }
          status: { observedGeneration: 3 }
      steps: [{ patch: *start, expect: allowed }]

    - name: the Deployment was only just made
      context: [{ kind: Deployment, metadata: { <<: *registry, generation: 1 }, status: null }]
      steps: [{ patch: *start, expect: allowed }]

    - name: the Deployment still has old replicas
      context: [{ kind: Deployment, metadata: *registry, status: { replicas: 1, updatedReplicas: null } }]
      steps: [{ patch: *start, expect: allowed }]

    - name: the Deployment is scaling up
      context: [{ kind: Deployment, metadata: *registry, status: { replicas: 3, updatedReplicas: 3 } }]
      steps: [{ patch: *start, expect: *needless }]

    - name: the Deployment has no replicas at all
      context: [{ kind: Deployment, metadata: *registry, status: { replicas: null, updatedReplicas: null } }]
      steps: [{ patch: *start, expect: *needless }]

    - name: the Deployment says that it has 0 replicas
      context: [{ kind: Deployment, metadata: *registry, status: { replicas: 0, updatedReplicas: null } }]
      steps: [{ patch: *start, expect: *needless }]

    - name: the Deployment is not known
      context: []
      steps: [{ patch: *start, expect: allowed }]

    - name: another reason, status or condition
      steps:
        - patch: { status: { conditions: [{ type: Progressing, status: Unknown, reason: DeploymentNotCompleted }] } }
          expect: allowed
        - patch: { status: { conditions: [{ type: Progressing, status: "True", reason: Error }] } }
          expect: allowed
        - patch: { status: { conditions: [{ type: Degraded, status: "True", reason: DeploymentNotCompleted }] } }
          expect: allowed

    - name: another operator
      object: { metadata: { name: console } }
      steps: [{ patch: *start, expect: allowed }]
