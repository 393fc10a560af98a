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

    - name: an Application is being deleted
      steps:
        - objects: [{ kind: Application, metadata: { <<: *web, deletionTimestamp: "2026-03-01T10:00:00Z" } }]
          expect: { notReady: [not-terminating] }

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

    - name: a root narrows the gate to its tree
      params: { root: root }
      objects: [{ <<: *app, metadata: &sandbox { name: sandbox, namespace: argocd }, status: { resources: [] } }]
      steps:
        - expect: ready
        - name: a grandchild is in the tree
          objects:
            [{ kind: Application, metadata: *web, status: { resources: [{ kind: Application, name: sandbox }] } }]
          expect: { notReady: [app-settled, all-apps-settled, app-synced-once], messages: [only 3 of 4] }
        - name: so is what an ApplicationSet in the tree has made
          objects:
            - { kind: Application, metadata: *web, status: { resources: [{ kind: ApplicationSet, name: teams }] } }
            - kind: Application
              metadata: { <<: *sandbox, ownerReferences: [{ kind: ApplicationSet, name: teams }] }
          expect: { notReady: [app-settled, all-apps-settled, app-synced-once] }
        - name: a cycle ends the walk
          objects: [{ kind: Application, metadata: *web, status: { resources: [{ kind: Application, name: root }] } }]
          expect: ready

    - name: one source has changed since the status was written
      objects:
        - kind: Application
          metadata: *web
          spec: { source: &v2 { repoURL: &repo "https://git.example/web", path: ., targetRevision: v2 } }
          status: { sync: { comparedTo: { source: { <<: *v2, targetRevision: v1 } } } }
      steps:
        - expect: { notReady: [status-current], messages: [an earlier spec.source] }
        - objects: [{ kind: Application, metadata: *web, status: { sync: { comparedTo: { source: *v2 } } } }]
          expect: ready
        - name: Argo CD leaves empty fields out of its copy
          objects:
            - kind: Application
              metadata: *web
              spec:
                source:
                  directory: { recurse: false }
                  helm: { valueFiles: [], parameters: [{ name: a, value: b, forceString: false }] }
              status: { sync: { comparedTo: { source: { helm: { parameters: [{ name: a, value: b }] } } } } }
          expect: ready
        - name: but a Helm value of false is a change
          objects: [{ kind: Application, metadata: *web, spec: { source: { helm: { valuesObject: { tls: false } } } } }]
          expect: { notReady: [status-current] }

    - name: the second of two sources has changed, and then the destination
      objects:
        - kind: Application
          metadata: *web
          spec:
            { sources: [*v2, &chart { repoURL: *repo, chart: web, targetRevision: 2.0.0 }], destination: { name: a } }
          status:
            sync:
              comparedTo:
                source: { repoURL: "" }
                sources: [*v2, { <<: *chart, targetRevision: 1.0.0 }]
                destination: { name: a, server: "https://a.example" }
      steps:
        - expect: { notReady: [status-current], messages: [an earlier spec.sources] }
        - objects: [{ kind: Application, metadata: *web, status: { sync: { comparedTo: { sources: [*v2, *chart] } } } }]
          expect: ready
        - objects: [{ kind: Application, metadata: *web, spec: { destination: { namespace: shop } } }]
          expect: { notReady: [status-current], messages: [an earlier spec.destination] }

    - name: a hydrated Application is compared by its sync source
      objects:
        - kind: Application
          metadata: *web
          spec: { sourceHydrator: { drySource: { repoURL: *repo }, syncSource: { path: ., targetBranch: v2 } } }
          status: { sync: { comparedTo: { source: *v2 } } }
      steps:
        - expect: ready
        - objects: [{ kind: Application, metadata: *web, spec: { sourceHydrator: { syncSource: { path: prod } } } }]
          expect: { notReady: [status-current] }

    - name: a sync is asked for, runs, and is followed by a reconcile
      params: { succeededRootOnly: true }
      steps:
        - objects: [{ kind: Application, metadata: *web, operation: { sync: {} } }]
          expect: { notReady: [nothing-queued], messages: [an operation is queued] }
        - name: a child may stay Running
          objects: [{ kind: Application, metadata: *web, status: { operationState: { phase: Running } } }]
          expect: ready
        - objects:
            - kind: Application
              metadata: *web
              operation: null
              status:
                reconciledAt: "2026-03-01T10:00:00Z"
                operationState: { phase: Succeeded, finishedAt: "2026-03-01T10:00:05Z" }
          expect: { notReady: [nothing-queued], messages: [has not been reconciled] }
        - objects: [{ kind: Application, metadata: *web, status: { reconciledAt: "2026-03-01T10:00:05Z" } }]
          expect: ready
        - objects: [{ kind: Application, metadata: { <<: *web, annotations: { argocd.argoproj.io/refresh: hard } } }]
          expect: { notReady: [nothing-queued], messages: [a refresh is queued] }

    - name: the root must reach a revision, and its children need not
      params: { revision: 0a1b2c3 }
      steps:
        - expect: { notReady: [at-revision], messages: ["root is at no revision, not 0a1b2c3"] }
        - objects: [{ kind: Application, metadata: *root, status: { sync: { revision: 0a1b2c3d4e5f } } }]
          expect: ready
        - objects:
            [{ kind: Application, metadata: *root, status: { sync: { revision: null, revisions: [1.0.0, ff] } } }]
          expect: { notReady: [at-revision], messages: [root is at 1.0.0 and ff] }
        - objects: [{ kind: Application, metadata: *root, status: { sync: { revisions: [1.0.0, 0a1b2c3d] } } }]
          expect: ready

    - name: a chart version is not a prefix
      params: { root: root, revision: 1.0.1 }
      objects: [{ kind: Application, metadata: *root, status: { sync: { revision: 1.0.12 } } }]
      steps: [{ expect: { notReady: [at-revision] } }]

    - name: every kind of empty value is left out of the comparison
      objects:
        - kind: Application
          metadata: *web
          spec:
            source:
              {
                path: "",
                helm: { valuesObject: { a: {}, list: [{ b: null }] } },
                kustomize: { replicas: [{ name: a, count: 0 }] },
                plugin: { env: [{ name: a, value: null }] },
              }
          status:
            sync:
              comparedTo:
                source:
                  {
                    helm: { valuesObject: { c: {}, list: [{ d: null }] } },
                    kustomize: { replicas: [{ name: a }] },
                    plugin: { env: [{ name: a }] },
                  }
      steps: [{ expect: ready }]

    - name: a hydrator wins over sources
      objects:
        - kind: Application
          metadata: *web
          spec:
            {
              sources: [*chart],
              sourceHydrator: { drySource: { repoURL: *repo }, syncSource: { path: ., targetBranch: v2 } },
            }
          status: { sync: { comparedTo: { source: *v2 } } }
      steps: [{ expect: ready }]

    - name: the destination and the ignored differences are compared
      objects:
        - kind: Application
          metadata: *web
          spec: { ignoreDifferences: [{ kind: Secret }] }
          status:
            { sync: { comparedTo: { destination: { name: a, server: a }, ignoreDifferences: [{ kind: Secret }] } } }
      steps:
        - expect: ready
        - objects: [{ kind: Application, metadata: *web, spec: { destination: { server: b } } }]
          expect: &moved { notReady: [status-current], messages: [an earlier spec.destination] }
        - objects: [{ kind: Application, metadata: *web, spec: { destination: { server: null, name: b } } }]
          expect: *moved
        - objects:
            - kind: Application
              metadata: *web
              spec: { destination: null }
              status: { sync: { comparedTo: { destination: { namespace: shop } } } }
          expect: *moved
        - objects:
            [{ kind: Application, metadata: *web, spec: { destination: { namespace: shop }, ignoreDifferences: [] } }]
          expect: { notReady: [status-current], messages: [an earlier spec.ignoreDifferences] }

    - name: a sync needs no reconcile after it if it was a dry run, or if none is recorded
      steps:
        - objects:
            [{ kind: Application, metadata: *web, status: { operationState: { finishedAt: "2026-03-01T10:00:05Z" } } }]
          expect: ready
        - objects:
            - kind: Application
              metadata: *web
              status:
                { reconciledAt: "2026-03-01T10:00:00Z", operationState: { operation: { sync: { dryRun: true } } } }
          expect: ready
