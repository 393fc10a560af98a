apiVersion: statusgate.dev/v1
kind: StatusPolicy
metadata:
  name: controller-health
  annotations:
    statusgate.dev/any-kind: "true"
spec:
  description: >-
    Signs that a controller is dead, stuck or fighting another, for the kinds that --match names. They show only over
    time, so no write is refused.
  action: warn
  params:
    # How long a controller may take to see a new spec.
    catchUpWithin: 5m
    # How often one condition may change its status in flapWindow.
    mostFlips: 5
    flapWindow: 10m
    # Condition types that may change as often as they like.
    ignoredTypes: []
    # How many status writes with no new spec make a hot loop, in 5 seconds and in a minute.
    mostWritesIn5s: 30
    mostWritesIn1m: 100
    # How long finalizers may hold an object that is being deleted.
    deleteWithin: 15m
    # The phases and condition types, in lower case, after which a controller need not look at the spec again.
    finalNames: [succeeded, complete, completed, finished, done, cancelled, canceled, aborted]

  # Gateway API has an entry for each parent of a route, and each ancestor of a policy. Another kind may use those names
  # for something else.
  variables:
    - name: listed
      expression: object.?status.?parents.or(object.?status.?ancestors).orValue([])
    - name: entries
      expression: "type(variables.listed) == list ? variables.listed.filter(one, type(one) == map) : []"

  overTime:
    - id: generation-catches-up
      description: >-
        Within catchUpWithin of a change to the spec, status.observedGeneration, or else that of some condition, equals
        metadata.generation. An object with an empty status has not caught up. One whose status names no generation,
        that is being deleted, or that has a phase or a True condition in finalNames, is not judged.
      variables:
        - name: status
          expression: self.?status.orValue(null)
        - name: conditions
          expression: self.?status.?conditions.orValue([])
        - name: nested
          expression: >-
            variables.entries
              .map(one, one.?conditions.orValue([]).map(c, has(c.observedGeneration), c.observedGeneration))
              .map(seen, seen != [], seen.max())
        - name: observed
          expression: >-
            variables.status == null ? []
              : has(self.status.observedGeneration) ? [self.status.observedGeneration]
              : variables.conditions.map(c, has(c.observedGeneration), c.observedGeneration) + variables.nested
        - name: phase
          expression: self.?status.?phase.orValue('')
        - name: isOver
          expression: >-
            type(variables.phase) == string && variables.phase.lowerAscii() in params.finalNames ||
            variables.conditions.exists(c,
              c.?status.orValue('') == 'True' && string(c.?type.orValue('')).lowerAscii() in params.finalNames)
      when: >-
        has(self.metadata.generation) && !has(self.metadata.deletionTimestamp) &&
        (variables.observed != [] || variables.status == null || variables.status == {})
      # Some controllers write the number as a string.
      rule: variables.observed.exists(one, string(one) == string(self.metadata.generation)) || variables.isOver
      within: params.catchUpWithin
      fieldPath: .status.observedGeneration
      message: the controller has not observed the latest generation
      messageExpression: >-
        'generation %d has not been observed for %s: the status is %s'.format([
          self.metadata.generation,
          params.catchUpWithin,
          variables.observed == [] ? 'empty' : 'about generation ' + string(variables.observed[0])])

    - &no-flapping
      id: no-flapping
      description: >-
        No condition changes its status more than mostFlips times in flapWindow. A PodDisruptionBudget is not judged,
        since its condition flips with each pod of a rollout.
      path: status.conditions[type]
      when: "!(self.?type.orValue('') in params.ignoredTypes) && object.kind != 'PodDisruptionBudget'"
      rule: self.?status.orValue('') == oldSelf.?status.orValue('')
      atMost: { times: params.mostFlips, per: params.flapWindow }
      fieldPath: .status
      message: the condition is flapping
      messageExpression: >-
        'changed more than %d times in %s, last from %s to %s'.format(
          [params.mostFlips, params.flapWindow, oldSelf.status, self.status])

    - <<: *no-flapping
      id: parent-no-flapping
      description: The same as no-flapping, for each parent of a Gateway API route.
      path: status.parents[controllerName,parentRef].conditions[type]
      when: variables.entries != [] && !(self.?type.orValue('') in params.ignoredTypes)

    - id: entries-stay
      description: >-
        An entry of status.parents or status.ancestors is not removed, with no new spec, more than mostFlips times in
        flapWindow. That is how two controllers erase each other's entries.
      when: type(variables.listed) == list
      variables:
        - name: controllers
          expression: variables.entries.map(one, one.?controllerName)
      rule: >-
        oldSelf.?status.?parents.or(oldSelf.?status.?ancestors).orValue([]).all(one,
          type(one) != map || one.?controllerName in variables.controllers) ||
        self.metadata.?generation != oldSelf.metadata.?generation
      atMost: { times: params.mostFlips, per: params.flapWindow }
      fieldPath: .status
      message: controllers keep removing each other's entries; each must keep those of the others

    - id: no-hot-loop
      description: The status is not written more than mostWritesIn5s times in 5 seconds with no new spec.
      rule: &settles self.?status == oldSelf.?status || self.metadata.?generation != oldSelf.metadata.?generation
      atMost: { times: params.mostWritesIn5s, per: 5s }
      fieldPath: .status
      message: the status is written in a hot loop
      messageExpression: >-
        'was written more than %d times in 5s with no new spec: look for a time, a message or an order that differs on each reconcile'.format(
          [params.mostWritesIn5s])

    - id: no-slow-loop
      description: The status is not written more than mostWritesIn1m times in a minute with no new spec.
      rule: *settles
      atMost: { times: params.mostWritesIn1m, per: 1m }
      fieldPath: .status
      message: the status is written in a loop
      messageExpression: >-
        'was written more than %d times in 1m with no new spec: look for a time, a message or an order that differs on each reconcile'.format(
          [params.mostWritesIn1m])

    - id: finalizers-finish
      description: Finalizers hold an object that is being deleted for less than deleteWithin.
      when: has(self.metadata.deletionTimestamp)
      rule: self.metadata.?finalizers.orValue([]) == []
      within: params.deleteWithin
      fieldPath: .metadata.finalizers
      message: a finalizer is holding up the deletion
      messageExpression: >-
        'the deletion has been held up for %s by %s'.format([params.deleteWithin, self.metadata.finalizers.join(', ')])
