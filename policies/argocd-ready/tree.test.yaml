apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: tree }
spec:
  policies: [policy.yaml]
  params: { root: root }
  objects:
    - &app
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: &root { name: root, namespace: argocd }
      status:
        <<: &done
          sync: { status: Synced, revision: 0a1b2c3d }
          health: { status: Healthy }
          operationState: { phase: Succeeded }
        resources: [{ kind: Application, name: a1 }]
    - { <<: *app, metadata: &a1 { name: a1, namespace: argocd }, status: *done }
  tests:
    - name: an outsider counts only once the tree is too deep to walk
      objects:
        - {
            kind: Application,
            metadata: { name: a1, namespace: argocd },
            status: { resources: [{ kind: Application, name: a2 }] },
          }
        - {
            <<: *app,
            metadata: { name: a2, namespace: argocd },
            status: { <<: *done, resources: [{ kind: Application, name: a3 }] },
          }
        - {
            <<: *app,
            metadata: { name: a3, namespace: argocd },
            status: { <<: *done, resources: [{ kind: Application, name: a4 }] },
          }
        - {
            <<: *app,
            metadata: { name: a4, namespace: argocd },
            status: { <<: *done, resources: [{ kind: Application, name: a5 }] },
          }
        - { <<: *app, metadata: { name: a5, namespace: argocd }, status: *done }
        - <<: *app
          metadata: { name: outsider, namespace: argocd, deletionTimestamp: &now "2026-01-01T00:00:00Z" }
          operation: { sync: {} }
          spec: { source: { path: new } }
          status: { sync: { comparedTo: { source: { path: old } } }, resources: [{ kind: Application, name: gone }] }
      steps:
        - expect: ready
        - objects:
            - {
                kind: Application,
                metadata: { name: a5, namespace: argocd },
                status: { resources: [{ kind: Application, name: a6 }] },
              }
            - { <<: *app, metadata: { name: a6, namespace: argocd }, status: *done }
          expect:
            notReady:
              - app-settled
              - not-terminating
              - all-apps-settled
              - status-current
              - nothing-queued
              - app-synced-once
              - children-present

    - name: every rule reaches a child
      objects:
        - kind: Application
          metadata: { <<: *a1, deletionTimestamp: *now }
          operation: { sync: {} }
          spec: { source: { path: new } }
          status: { sync: { comparedTo: { source: { path: old } } }, operationState: { phase: Running } }
      steps: [{ expect: { notReady: [not-terminating, status-current, nothing-queued, app-synced-once] } }]

    - name: a child with no namespace is found by its name
      objects:
        - { kind: Application, metadata: *a1, $patch: delete }
        - { <<: *app, metadata: { name: a1 }, status: { <<: *done, health: { status: Degraded } } }
      steps: [{ expect: { notReady: [app-settled, all-apps-settled] } }]

    - name: an ApplicationSet may have the name of the root that lists it
      objects:
        - {
            kind: Application,
            metadata: *root,
            status: { resources: [{ kind: ApplicationSet, name: root }, { name: x }] },
          }
        - { kind: Application, metadata: { <<: *a1, ownerReferences: [{ kind: ApplicationSet, name: root }] } }
      steps: [{ expect: ready }]

    - name: another group's Application is no child, though one of ours has its name
      objects:
        - {
            kind: Application,
            metadata: *root,
            status: { resources: [{ group: app.k8s.io, kind: Application, name: a1 }] },
          }
      steps: [{ expect: { notReady: [children-present], messages: [lists no child] } }]

    - name: a root whose child is missing is not called childless
      objects:
        - { kind: Application, metadata: *a1, $patch: delete }
        - { <<: *app, metadata: { name: root, namespace: team }, status: *done }
      steps:
        - expect: { notReady: [children-present], messages: ["do not exist: a1"] }

    - name: only the named root must be at the revision
      params: { revision: 0a1b2c3 }
      objects:
        [{ <<: *app, metadata: { name: outsider, namespace: argocd }, status: { <<: *done, sync: { status: Synced } } }]
      steps: [{ expect: ready }]

    - name: with no root, each Application that no other lists must be
      params: { root: "", revision: 0a1b2c3 }
      objects:
        - {
            kind: Application,
            metadata: *a1,
            status: { sync: { revision: ff }, resources: [{ kind: Application, name: a2 }] },
          }
        - { <<: *app, metadata: { name: a2, namespace: argocd }, status: { <<: *done, sync: { status: Synced } } }
      steps:
        - expect: ready
        - name: in a cycle, each is
          objects:
            [
              {
                kind: Application,
                metadata: *a1,
                status: { resources: [{ kind: Application, name: root }, { kind: Application, name: a2 }] },
              },
            ]
          expect: { notReady: [at-revision] }

    - name: a chart version is matched whole
      params: { revision: 1.0.1 }
      objects: [{ kind: Application, metadata: *root, status: { sync: { revision: 1.0.1 } } }]
      steps: [{ expect: ready }]

    - name: six characters are too few for a commit
      params: { revision: 0a1b2c }
      objects: [{ kind: Application, metadata: *root, status: { sync: { revision: 0a1b2c3d } } }]
      steps: [{ expect: { notReady: [at-revision] } }]

    - name: a tag that starts like a commit is no prefix
      params: { revision: 0a1b2c3-rc }
      objects: [{ kind: Application, metadata: *root, status: { sync: { revision: 0a1b2c3-rc1 } } }]
      steps: [{ expect: { notReady: [at-revision] } }]

    - name: nor is one that ends like a commit
      params: { revision: v-0a1b2c3 }
      objects: [{ kind: Application, metadata: *root, status: { sync: { revision: v-0a1b2c3d } } }]
      steps: [{ expect: { notReady: [at-revision] } }]

    - name: no Application has a namespace, though a parent lists one
      objects:
        - { kind: Application, metadata: *root, $patch: delete }
        - { kind: Application, metadata: *a1, $patch: delete }
        - {
            <<: *app,
            metadata: { name: root },
            status: { <<: *done, resources: [{ kind: Application, namespace: argocd, name: a1 }] },
          }
        - { <<: *app, metadata: { name: a1 }, status: *done }
      steps: [{ expect: ready }]

  equivalent:
    - in: variables.all
      from: variables.isUnqualified
      to: "true"
      reason: it only saves cost, as no Application answers to a bare name unless it has no namespace
