apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: readiness }
spec:
  policies: [policy.yaml]
  objects:
    - &app
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: &root { name: root, namespace: argocd }
      status:
        <<: &done
          sync: { status: Synced }
          health: { status: Healthy }
          operationState: { phase: Succeeded }
        resources:
          - { group: argoproj.io, kind: Application, namespace: argocd, name: web }
          - { group: argoproj.io, kind: Application, namespace: argocd, name: db }
          - { kind: Namespace, name: shop }
    - { <<: *app, metadata: &web { name: web, namespace: argocd }, status: *done }
    - <<: *app
      metadata: &db { name: db, namespace: argocd }
      status:
        <<: *done
        resources: [{ group: apps, kind: StatefulSet, namespace: shop, name: postgres }]
  tests:
    - name: every Application has Succeeded, and is Synced and Healthy
      steps: [{ expect: ready }]

    - name: there are no Applications
      objects: []
      steps: [{ expect: { notReady: [not-empty] } }]

    - name: a lone root is Synced and Healthy before its first operation
      objects:
        - { kind: Application, metadata: *root, status: { operationState: null, resources: null } }
        - &noWeb { kind: Application, metadata: *web, $patch: delete }
        - &noDb { kind: Application, metadata: *db, $patch: delete }
      steps:
        - expect:
            notReady: [app-synced-once, root-synced-once]
            messages: ["is unset, not Succeeded", the operation phase of the root root is unset]

    - name: a lone root has synced, but its children are not there yet
      objects: [*noWeb, *noDb]
      steps:
        - expect: { notReady: [children-present], messages: ["do not exist: web, db"] }

    - name: one child is good, and the other is OutOfSync and Missing
      objects:
        - { kind: Application, metadata: *db, status: { sync: { status: OutOfSync }, health: { status: Missing } } }
      steps:
        - expect:
            notReady: [app-settled, all-apps-settled]
            messages: ["are OutOfSync+Missing, not Synced+Healthy", only 2 of 3 Applications are settled]

    - name: a child has no status yet
      objects: [{ kind: Application, metadata: *web, status: null }]
      steps:
        - expect: { notReady: [app-settled, all-apps-settled, app-synced-once], messages: [unset+unset] }

    - name: a child is still Running
      objects: [{ kind: Application, metadata: *web, status: { operationState: { phase: Running } } }]
      steps: [{ expect: { notReady: [app-synced-once] } }]

    - name: a failed sync is not terminal, since a new commit or a retry can mend it
      objects: [{ kind: Application, metadata: *root, status: { operationState: { phase: Failed } } }]
      steps: [{ expect: { notReady: [app-synced-once, root-synced-once] } }]

    - name: a child is an app-of-apps whose own child is missing
      params: { root: root }
      objects:
        - { kind: Application, metadata: *web, status: { resources: [{ kind: Application, name: cache }] } }
      steps:
        - expect: { notReady: [children-present], messages: ["do not exist: cache"] }
        - name: a namesake in another namespace does not count
          objects: [{ <<: *app, metadata: { name: cache, namespace: team }, status: *done }]
          expect: { notReady: [children-present] }
        - objects: [{ <<: *app, metadata: { name: cache, namespace: argocd }, status: *done }]
          expect: ready

    - name: a file leaves the namespace out of a child
      objects: [*noWeb, { <<: *app, metadata: { name: web }, status: *done }]
      steps: [{ expect: ready }]

    - name: one plain Application needs no children
      objects: [{ kind: Application, metadata: *root, $patch: delete }, *noWeb]
      steps: [{ expect: ready }]

    - name: the named root does not exist
      params: { root: platform }
      steps:
        - expect: { notReady: [root-synced-once], messages: [there is no root Application named platform] }

    - name: the root is named with its namespace
      params: { root: argocd/root }
      steps:
        - expect: ready
        - objects: [{ kind: Application, metadata: *root, status: { resources: [] } }]
          expect: { notReady: [children-present] }

    - name: the named root must list a child
      params: { root: root }
      steps:
        - name: neither itself, nor another group's Application, nor a project is a child
          objects:
            - kind: Application
              metadata: *root
              status:
                resources:
                  - { group: argoproj.io, kind: Application, namespace: argocd, name: root }
                  - { group: app.k8s.io, kind: Application, namespace: shop, name: shop }
                  - { group: argoproj.io, kind: AppProject, namespace: argocd, name: team }
          expect: { notReady: [children-present], messages: [the root lists no child Application] }
        - name: its namesake in another namespace is one
          objects:
            - kind: Application
              metadata: *root
              status: { resources: [{ group: argoproj.io, kind: Application, namespace: team, name: root }] }
            - { <<: *app, metadata: { name: root, namespace: team }, status: *done }
          expect: ready

    - name: Succeeded is asked of the root only
      params: { succeededRootOnly: true }
      objects: [{ kind: Application, metadata: *web, status: { operationState: null } }]
      steps:
        - expect: ready
        - objects: [{ kind: Application, metadata: *root, status: { operationState: { phase: Running } } }]
          expect: { notReady: [root-synced-once] }

    - name: a lone root cannot pass for want of children that show it to be one
      params: { succeededRootOnly: true }
      objects:
        - { kind: Application, metadata: *root, status: { operationState: null, resources: null } }
        - *noWeb
        - *noDb
      steps: [{ expect: { notReady: [root-synced-once] } }]

    - name: a child is Synced and Progressing on a real cluster
      objects: [{ kind: Application, metadata: *web, status: { health: { status: Progressing } } }]
      steps: [{ expect: { notReady: [app-settled, all-apps-settled] } }]

    - name: a simulated cluster settles in three more states
      params: { simulated: true, succeededRootOnly: true }
      steps:
        - objects:
            - kind: Application
              metadata: *web
              status: { health: { status: Progressing }, operationState: { phase: Running } }
          expect: ready
        - objects: [{ kind: Application, metadata: *web, status: { health: { status: Degraded } } }]
          expect: ready
        - objects: [{ kind: Application, metadata: *db, status: { sync: { status: OutOfSync } } }]
          expect: ready
        - objects: [{ kind: Application, metadata: *db, status: { health: { status: Missing } } }]
          expect: { notReady: [app-settled, all-apps-settled] }
