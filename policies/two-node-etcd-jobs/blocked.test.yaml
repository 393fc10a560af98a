apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: blocked }
spec:
  policies: [policy.yaml]
  now: 2026-03-01T10:02:00Z
  object:
    apiVersion: operator.openshift.io/v1
    kind: Etcd
    metadata: { name: cluster }
    status: { conditions: [] }
  # master-1 went NotReady at 10:00.
  context:
    - apiVersion: v1
      kind: Node
      metadata: { name: master-0, labels: { node-role.kubernetes.io/master: "", kubernetes.io/os: linux } }
      status:
        conditions:
          - { type: DiskPressure, status: "False", lastTransitionTime: 2026-01-01T00:00:00Z }
          - { type: Ready, status: "True", lastTransitionTime: 2026-01-01T00:00:00Z }
    - apiVersion: v1
      kind: Node
      metadata: { name: master-1, labels: { node-role.kubernetes.io/control-plane: "" } }
      status: { conditions: [{ type: Ready, status: Unknown, lastTransitionTime: 2026-03-01T10:00:00Z }] }
    - apiVersion: v1
      kind: Node
      metadata: { name: worker-0, labels: { node-role.kubernetes.io/worker: "" } }
      status: { conditions: [{ type: Ready, status: "False", lastTransitionTime: 2026-01-01T00:00:00Z }] }
  tests:
    - name: blocked 2 minutes after a node went NotReady
      steps:
        - patch:
            &block { status: { conditions: [{ type: TNFSetupJobBlocked, status: "True", reason: NodesNotReady }] } }
          expect: &early { warned: [blocked-after-timeout] }
        - name: it is reported once
          patch: { status: { conditions: [{ type: TNFSetupJobBlocked, message: waiting for master-1 }] } }
          expect: allowed

    - name: the wait is 10 minutes
      steps:
        - { now: 2026-03-01T10:09:59Z, patch: *block, expect: *early }
        - patch: { status: { conditions: [{ type: TNFSetupJobBlocked, status: "False" }] } }
          expect: allowed
        - patch: { status: { conditions: [{ type: TNFFencingJobBlocked, status: "False" }] } }
          expect: allowed
        - { after: 1s, patch: *block, expect: allowed }

    - name: a write that is checked later is judged by its own stamp
      now: 2026-06-01T00:00:00Z
      steps:
        - patch:
            status:
              { conditions: [{ type: TNFSetupJobBlocked, status: "True", lastTransitionTime: 2026-03-01T10:02:00Z }] }
          expect: *early
        - name: unless that is no later than the node's
          patch:
            status:
              { conditions: [{ type: TNFFencingJobBlocked, status: "True", lastTransitionTime: 2026-03-01T10:00:00Z }] }
          expect: allowed

    - name: a stamp in the future does not shorten the wait
      steps:
        - patch:
            status:
              { conditions: [{ type: TNFSetupJobBlocked, status: "True", lastTransitionTime: 2026-03-01T11:00:00Z }] }
          expect: *early

    - name: both nodes are Ready
      now: 2026-03-01T12:00:00Z
      context: [{ kind: Node, metadata: { name: master-1 }, status: { conditions: [{ type: Ready, status: "True" }] } }]
      steps: [{ patch: *block, expect: *early }]

    - name: a control-plane node is missing
      context: [{ kind: Node, metadata: { name: master-1 }, $patch: delete }]
      steps: [{ patch: *block, expect: allowed }]

    - name: nothing is said while the Nodes are unknown
      unknownContext: [nodes]
      steps: [{ patch: *block, expect: allowed }]

    - name: a node has never reported
      context: [{ kind: Node, metadata: { name: master-1 }, status: null }]
      steps: [{ patch: *block, expect: allowed }]

    - name: a type that belongs to no job
      steps: [{ patch: { status: { conditions: [{ type: DefragBlocked, status: "True" }] } }, expect: allowed }]
