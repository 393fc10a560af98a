apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: gateway }
spec:
  policies: [policy.yaml]
  match: [example.com/Route/routes]
  object:
    apiVersion: example.com/v1
    kind: Route
    metadata: { name: one, generation: 3 }
  tests:
    - name: the conditions of each parent
      object:
        status:
          parents:
            - &parent
              controllerName: east
              parentRef: { name: a }
              conditions:
                - &accepted {
                    type: Accepted,
                    status: "True",
                    observedGeneration: 2,
                    lastTransitionTime: 2026-03-01T10:00:00Z,
                  }
      steps:
        - name: a newer generation
          patch:
            status:
              parents:
                - <<: *parent
                  conditions: [{ type: Accepted, observedGeneration: 3 }]
          expect: allowed
        - name: an older generation
          patch:
            status:
              parents:
                - <<: *parent
                  conditions: [{ type: Accepted, observedGeneration: 1 }]
          expect: { warned: [parent-observed-not-back] }
        - name: a restamp
          patch:
            status:
              parents:
                - <<: *parent
                  conditions: [{ type: Accepted, lastTransitionTime: 2026-03-01T09:00:00Z }]
          expect: { warned: [parent-time-follows-status] }
        - name: a move in the same second
          now: 2026-03-01T09:00:00Z
          patch:
            status:
              parents:
                - <<: *parent
                  conditions: [{ type: Accepted, status: "False" }]
          expect: { exempted: [same-second] }
        - name: an older copy
          patch:
            status:
              parents:
                - <<: *parent
                  conditions: [{ type: Accepted, status: "True", lastTransitionTime: 2026-03-01T08:00:00Z }]
          expect: { warned: [parent-time-not-back] }
        - name: a later move
          patch:
            status:
              parents:
                - <<: *parent
                  conditions: [{ type: Accepted, status: "False", lastTransitionTime: 2026-03-01T11:00:00Z }]
          expect: allowed
        - name: no time and no generation
          patch:
            status:
              parents:
                - <<: *parent
                  conditions: [{ type: Accepted, status: "True", lastTransitionTime: null, observedGeneration: null }]
          expect: allowed
        - name: both again
          patch:
            status:
              parents:
                - <<: *parent
                  conditions:
                    [
                      {
                        type: Accepted,
                        observedGeneration: 1,
                        status: "False",
                        lastTransitionTime: 2026-03-01T11:00:00Z,
                      },
                    ]
          expect: allowed

    - name: the conditions of each ancestor
      object:
        status:
          ancestors:
            - &ancestor
              controllerName: east
              ancestorRef: { name: a }
              conditions:
                - *accepted
      steps:
        - name: a newer generation
          patch:
            status:
              ancestors:
                - <<: *ancestor
                  conditions: [{ type: Accepted, observedGeneration: 3 }]
          expect: allowed
        - name: an older generation
          patch:
            status:
              ancestors:
                - <<: *ancestor
                  conditions: [{ type: Accepted, observedGeneration: 1 }]
          expect: { warned: [ancestor-observed-not-back] }
        - name: a restamp
          patch:
            status:
              ancestors:
                - <<: *ancestor
                  conditions: [{ type: Accepted, lastTransitionTime: 2026-03-01T09:00:00Z }]
          expect: { warned: [ancestor-time-follows-status] }
        - name: a move in the same second
          now: 2026-03-01T09:00:00Z
          patch:
            status:
              ancestors:
                - <<: *ancestor
                  conditions: [{ type: Accepted, status: "False" }]
          expect: { exempted: [same-second] }
        - name: an older copy
          patch:
            status:
              ancestors:
                - <<: *ancestor
                  conditions: [{ type: Accepted, status: "True", lastTransitionTime: 2026-03-01T08:00:00Z }]
          expect: { warned: [ancestor-time-not-back] }
        - name: a later move
          patch:
            status:
              ancestors:
                - <<: *ancestor
                  conditions: [{ type: Accepted, status: "False", lastTransitionTime: 2026-03-01T11:00:00Z }]
          expect: allowed
        - name: no time and no generation
          patch:
            status:
              ancestors:
                - <<: *ancestor
                  conditions: [{ type: Accepted, status: "True", lastTransitionTime: null, observedGeneration: null }]
          expect: allowed
        - name: both again
          patch:
            status:
              ancestors:
                - <<: *ancestor
                  conditions:
                    [
                      {
                        type: Accepted,
                        observedGeneration: 1,
                        status: "False",
                        lastTransitionTime: 2026-03-01T11:00:00Z,
                      },
                    ]
          expect: allowed

    - name: the conditions of each listener
      object:
        status:
          listeners:
            - &listener
              name: http
              conditions:
                - *accepted
      steps:
        - name: a newer generation
          patch:
            status:
              listeners:
                - <<: *listener
                  conditions: [{ type: Accepted, observedGeneration: 3 }]
          expect: allowed
        - name: an older generation
          patch:
            status:
              listeners:
                - <<: *listener
                  conditions: [{ type: Accepted, observedGeneration: 1 }]
          expect: { warned: [listener-observed-not-back] }
        - name: a restamp
          patch:
            status:
              listeners:
                - <<: *listener
                  conditions: [{ type: Accepted, lastTransitionTime: 2026-03-01T09:00:00Z }]
          expect: { warned: [listener-time-follows-status] }
        - name: a move in the same second
          now: 2026-03-01T09:00:00Z
          patch:
            status:
              listeners:
                - <<: *listener
                  conditions: [{ type: Accepted, status: "False" }]
          expect: { exempted: [same-second] }
        - name: an older copy
          patch:
            status:
              listeners:
                - <<: *listener
                  conditions: [{ type: Accepted, status: "True", lastTransitionTime: 2026-03-01T08:00:00Z }]
          expect: { warned: [listener-time-not-back] }
        - name: a later move
          patch:
            status:
              listeners:
                - <<: *listener
                  conditions: [{ type: Accepted, status: "False", lastTransitionTime: 2026-03-01T11:00:00Z }]
          expect: allowed
        - name: no time and no generation
          patch:
            status:
              listeners:
                - <<: *listener
                  conditions: [{ type: Accepted, status: "True", lastTransitionTime: null, observedGeneration: null }]
          expect: allowed
        - name: both again
          patch:
            status:
              listeners:
                - <<: *listener
                  conditions:
                    [
                      {
                        type: Accepted,
                        observedGeneration: 1,
                        status: "False",
                        lastTransitionTime: 2026-03-01T11:00:00Z,
                      },
                    ]
          expect: allowed

    - name: another kind uses these names for something else
      steps:
        - { patch: { status: { $patch: replace, parents: 1 } }, expect: allowed }
        - { patch: { status: { $patch: replace, ancestors: { a: b } } }, expect: allowed }
        - { patch: { status: { $patch: replace, listeners: [$patch: replace, { name: a }, b] } }, expect: allowed }
