# yaml-language-server: $schema=../../schemas/suite.json
apiVersion: statusgate.dev/v1
kind: StatusPolicyTest
metadata: { name: health }
spec:
  policies: [policy.yaml]
  match: [example.com/Widget/widgets]
  object:
    apiVersion: example.com/v1
    kind: Widget
    metadata: { name: w, generation: 1 }
    status:
      observedGeneration: 1
      conditions: [{ type: Ready, status: "True" }]
  tests:
    - name: a dead controller never sees the new spec
      steps:
        - { patch: &edit { metadata: { generation: 2 } }, expect: allowed }
        - wait: 4m
        - name: a further edit does not restart the wait
          patch: { metadata: { generation: 3 } }
          expect: allowed
        - wait: 1m
          expect:
            overTime: [generation-catches-up]
            messages: ["generation 3 has not been observed for 5m: the status is about generation 1"]
        - { name: it is reported once, wait: 1h }

    - name: a controller that catches up in time
      steps:
        - { patch: *edit, expect: allowed }
        - { after: 4m, patch: { status: { observedGeneration: 2 } }, expect: allowed }
        - wait: 1h

    - name: no controller has ever written the status
      object: { status: null }
      steps:
        - { wait: 5m, expect: &late { overTime: [generation-catches-up], messages: [the status is empty] } }

    - name: the server has made an empty status
      object: { status: { observedGeneration: null, conditions: null } }
      steps:
        - { wait: 5m, expect: *late }

    - name: the generation is only in the conditions, and one of them is enough
      object:
        status:
          observedGeneration: null
          conditions: [{ type: Synced, observedGeneration: 1 }, { type: Healthy, observedGeneration: 1 }]
      steps:
        - { patch: *edit, expect: allowed }
        - { wait: 5m, expect: { overTime: [generation-catches-up], messages: [about generation 1] } }
        - { patch: { metadata: { generation: 3 } }, expect: allowed }
        - { patch: { status: { conditions: [{ type: Healthy, observedGeneration: 3 }] } }, expect: allowed }
        - { patch: { metadata: { generation: 4 } }, expect: allowed }
        - { wait: 5m, expect: { overTime: [generation-catches-up] } }

    - name: a generation written as a string
      object: { status: { observedGeneration: "1" } }
      steps: [{ wait: 1h }]

    - name: a status that names no generation is not judged
      object: { status: { observedGeneration: null } }
      steps: [{ wait: 1h }]

    - name: an object with no generation is not judged
      object: { metadata: { generation: null } }
      steps: [{ wait: 1h }]

    - name: a deletion raises the generation, and need not be observed
      object: { metadata: { generation: 2, deletionTimestamp: 2026-03-01T10:00:00Z } }
      steps: [{ wait: 1h }]

    - name: two controllers fight over Ready
      steps:
        - &down {
            after: 1m,
            patch: &false { status: { conditions: [{ type: Ready, status: "False" }] } },
            expect: allowed,
          }
        - &up { after: 1m, patch: &true { status: { conditions: [{ type: Ready, status: "True" }] } }, expect: allowed }
        - *down
        - *up
        - *down
        - {
            name: a new message is no flip,
            patch: { status: { conditions: [{ type: Ready, message: m }] } },
            expect: allowed,
          }
        - after: 5m
          patch: *true
          expect: { overTime: [no-flapping], messages: ["changed more than 5 times in 10m, last from False to True"] }
        - *down

    - name: flips that are spread out
      params: { mostFlips: 1 }
      steps:
        - *down
        - { after: 11m, patch: *true, expect: allowed }

    - name: an ignored type
      params: { mostFlips: 0, ignoredTypes: [Ready] }
      steps: [*down]

    - name: a PodDisruptionBudget flips with each pod of a rollout
      params: { mostFlips: 0 }
      match: [policy/PodDisruptionBudget/poddisruptionbudgets]
      object: { apiVersion: policy/v1, kind: PodDisruptionBudget }
      steps: [*down]

    - name: work that is finished need not see a new spec
      object: { status: { conditions: [{ type: Finished, status: "True" }] } }
      steps: &edited [{ patch: *edit, expect: allowed }, { wait: 1h }]

    - name: nor need work in a final phase
      object: { status: { phase: Completed } }
      steps: *edited

    - name: work that is not finished must
      object: { status: { phase: Running, conditions: [{ type: Finished, status: "False" }] } }
      steps: [{ patch: *edit, expect: allowed }, { wait: 5m, expect: { overTime: [generation-catches-up] } }]

    - name: a phase that is no string is not final
      object: { status: { phase: 3 } }
      steps:
        - { patch: *edit, expect: allowed }
        - { wait: 5m, expect: { overTime: [generation-catches-up], messages: [about generation 1] } }

    - name: a route's generation is in the conditions of its parents
      object:
        status:
          observedGeneration: null
          conditions: null
          parents:
            - &east { controllerName: east, parentRef: { name: a }, conditions: [{ type: Accepted, status: "True" }] }
            - &west
              controllerName: west
              parentRef: { name: b }
              conditions: [{ type: Accepted, status: "True", observedGeneration: 1 }]
      steps:
        - wait: 1h
        - { patch: *edit, expect: allowed }
        - { wait: 5m, expect: { overTime: [generation-catches-up] } }

    - name: a parent's condition flaps
      params: { mostFlips: 1, ignoredTypes: [Ready] }
      object:
        status:
          parents: [{ <<: *east, conditions: [{ type: Accepted, status: "True" }, { type: Ready, status: "True" }] }]
      steps:
        - patch:
            status:
              parents:
                - <<: *east
                  conditions: [{ type: Ready, status: "False" }]
          expect: allowed
        - patch:
            status:
              parents:
                - <<: *east
                  conditions: [{ type: Ready, status: "True" }]
          expect: allowed
        - name: a new message is no flip
          patch:
            status:
              parents:
                - <<: *east
                  conditions: [{ type: Accepted, message: m }]
          expect: allowed
        - patch: &refused
            status:
              parents:
                - <<: *east
                  conditions: [{ type: Accepted, status: "False" }]
          expect: allowed
        - after: 11m
          patch:
            status:
              parents:
                - <<: *east
                  conditions: [{ type: Accepted, status: "True" }]
          expect: allowed
        - { after: 9m, patch: *refused, expect: { overTime: [parent-no-flapping] } }

    - name: two controllers erase each other's entries
      params: { mostFlips: 1 }
      object: { status: { parents: [*east, *west] } }
      steps:
        - name: a new spec may drop one
          patch: { metadata: { generation: 2 }, status: { observedGeneration: 2, parents: [$patch: replace, *east] } }
          expect: allowed
        - { patch: &both { status: { parents: [$patch: replace, *east, *west] } }, expect: allowed }
        - { patch: { status: { parents: [$patch: replace, *west] } }, expect: allowed }
        - { patch: *both, expect: allowed }
        - { after: 11m, patch: { status: { parents: [$patch: replace, *west] } }, expect: allowed }
        - { patch: *both, expect: allowed }
        - { after: 9m, patch: { status: { parents: [$patch: replace, *east] } }, expect: { overTime: [entries-stay] } }

    - name: a hot loop
      params: { mostWritesIn5s: 1 }
      steps:
        - &tick { patch: { status: { at: 1 } }, expect: allowed }
        - &still { name: a write that changes no status, patch: { metadata: { labels: { a: b } } }, expect: allowed }
        - &new-spec
          name: a write with a new spec
          patch: { metadata: { generation: 2 }, status: { observedGeneration: 2 } }
          expect: allowed
        - { after: 6s, patch: { status: { at: 2 } }, expect: allowed }
        - after: 5s
          patch: { status: { at: 3 } }
          expect: { overTime: [no-hot-loop], messages: [more than 1 times in 5s] }

    - name: a slower loop
      params: { mostWritesIn1m: 1 }
      steps:
        - *tick
        - *still
        - *new-spec
        - { after: 61s, patch: { status: { at: 2 } }, expect: allowed }
        - { after: 1m, patch: { status: { at: 3 } }, expect: { overTime: [no-slow-loop] } }

    - name: a finalizer holds an object
      object: { metadata: { finalizers: [example.com/clean-up] } }
      steps:
        - wait: 1h
        - { patch: { metadata: { deletionTimestamp: 2026-03-01T10:00:00Z } }, expect: allowed }
        - wait: 14m
        - { wait: 1m, expect: { overTime: [finalizers-finish], messages: [for 15m by example.com/clean-up] } }

    - name: another kind uses status.parents for something else
      params: { mostFlips: 0 }
      object: { status: { observedGeneration: null, parents: 1 } }
      steps:
        - { patch: { status: { parents: 2 } }, expect: allowed }
        - wait: 1h

    - name: or for a list of names
      params: { mostFlips: 0 }
      object: { status: { observedGeneration: null, parents: [$patch: replace, a] } }
      steps:
        - { patch: { status: { parents: [$patch: replace, b] } }, expect: allowed }
        - wait: 1h
