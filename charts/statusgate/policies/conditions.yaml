# Generated from policies/conditions by scripts/chart-policies.ts. Do not edit.
apiVersion: statusgate.dev/v1
kind: StatusPolicy
metadata:
  name: conditions
  annotations:
    statusgate.dev/any-kind: 'true'
    statusgate.dev/optional-in-export: same-second
spec:
  description: The conventions of metav1.Condition, and a status that goes back, for the kinds that --match names. Only what a write changes is judged. A denial would hide a controller's report of its own health, so this warns.
  triggers:
    - status.conditions
    - status.observedGeneration
    - status.phase
    - status.state
    - status.parents
    - status.ancestors
    - status.listeners
  action: warn
  params:
    looseGroups:
      - ''
      - apps
      - autoscaling
      - batch
      - config.openshift.io
      - operator.openshift.io
    longestType: 316
    longestReason: 1024
    longestMessage: 32768
    stampLag: 5s
    finalNames:
      - succeeded
      - complete
      - completed
      - finished
      - done
      - failed
      - cancelled
      - canceled
      - aborted
  variables:
    - name: observedBefore
      expression: oldObject.?status.?observedGeneration.orValue(null)
    - name: current
      expression: '[dyn(null), dyn(object.metadata).?generation.orValue(null)]'
    - name: hasEntries
      expression: |-
        [object.status.?parents.orValue([]), object.status.?ancestors.orValue([]), object.status.?listeners.orValue([])]
          .all(entries, type(entries) == list && entries.all(one, type(one) == map))
    - name: stored
      expression: oldObject.?status.?conditions.orValue([])
    - name: repeatedNow
      expression: object.status.conditions.map(c, type(c.?type.orValue(null)) == string, c.type).duplicates()
    - name: repeatedBefore
      expression: variables.stored.map(c, type(c.?type.orValue(null)) == string, c.type).duplicates()
    - name: storedTwins
      expression: |-
        variables.stored.filter(c,
          type(c.?type.orValue(null)) != string || c.type in variables.repeatedNow || c.type in variables.repeatedBefore)
  rules:
    - id: condition-unique
      scan: true
      path: status.conditions
      variables:
        - name: repeated
          expression: |-
            variables.repeatedNow.filter(name,
              self.filter(c, c.?type.orValue(null) == name) != variables.stored.filter(c, c.?type.orValue(null) == name))
      rule: variables.repeated == []
      reason: FieldValueDuplicate
      message: each condition type may appear only once
      messageExpression: '''has more than one entry of type %s: each type may appear only once''.format([variables.repeated[0]])'
    - id: condition-status
      scan: true
      path: status.conditions[type]
      when: '!(self in variables.storedTwins)'
      rule: self.?status.orValue('') in ['True', 'False', 'Unknown']
      fieldPath: .status
      message: must be the string True, False or Unknown
      messageExpression: '''is %s, but must be the string True, False or Unknown''.format([self.?status.orValue(''unset'')])'
    - id: condition-shape
      scan: true
      path: status.conditions[type]
      when: '!(self in variables.storedTwins) && !(request.kind.group in params.looseGroups)'
      variables:
        - name: type
          expression: self.?type.orValue('')
        - name: reason
          expression: self.?reason.orValue('')
        - name: checks
          expression: |-
            {
              'type must be 1 to %d characters'.format([params.longestType]):
                variables.type != '' && size(variables.type) <= params.longestType,
              'lastTransitionTime must be set':
                self.?lastTransitionTime.orValue(null) != null && self.lastTransitionTime != '',
              'message must be at most %d characters'.format([params.longestMessage]):
                size(self.?message.orValue('')) <= params.longestMessage,
              'reason must be one CamelCase word of 1 to %d characters'.format([params.longestReason]):
                size(variables.reason) <= params.longestReason &&
                variables.reason.matches('^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$')
            }
        - name: faults
          expression: variables.checks.filter(fault, !variables.checks[fault])
      rule: variables.faults == []
      message: is not a valid metav1.Condition
      messageExpression: variables.faults.join('; ')
    - id: observed-not-ahead
      scan: true
      path: status.conditions[type]
      ratchet: true
      when: '!(self in variables.storedTwins) && has(self.observedGeneration)'
      rule: self.observedGeneration >= 0 && self.observedGeneration <= object.metadata.?generation.orValue(self.observedGeneration)
      fieldPath: .observedGeneration
      message: must be between 0 and metadata.generation
      messageExpression: |-
        'is %d, but must be between 0 and metadata.generation, %d'.format(
          [self.observedGeneration, object.metadata.generation])
    - id: observed-not-back
      path: status.conditions[type].observedGeneration
      rule: self >= oldSelf
      message: may not fall
      messageExpression: '''fell from %d to %d: the writer saw an older spec; re-read the object before writing''.format([oldSelf, self])'
    - id: status-observed-not-back
      description: status.observedGeneration does not fall, unless it was ahead of the object, as after a restore.
      advisory: true
      path: status.observedGeneration
      when: type(self) == int && type(oldSelf) == int && oldSelf <= object.metadata.?generation.orValue(oldSelf)
      rule: self >= oldSelf
      message: may not fall
      messageExpression: '''fell from %d to %d: the writer saw an older spec; re-read the object before writing''.format([oldSelf, self])'
    - id: ready-is-current
      description: Ready is not True about an older spec than the one that the status as a whole is about.
      advisory: true
      scan: true
      path: status.conditions[type]
      variables:
        - name: observed
          expression: object.status.?observedGeneration.orValue(null)
      when: self.?type.orValue('') == 'Ready' && self.?status.orValue('') == 'True' && has(self.observedGeneration) && type(variables.observed) == int && (variables.observed != variables.observedBefore || !(self in variables.stored))
      rule: self.observedGeneration >= variables.observed
      fieldPath: .observedGeneration
      message: Ready is True about an older generation than status.observedGeneration
      messageExpression: |-
        'Ready is True about generation %d, but the status is about generation %d'.format(
          [self.observedGeneration, variables.observed])
    - id: time-follows-status
      description: A stale cache restamps, and so do two moves between one write and the next, so this must never deny.
      path: status.conditions[type]
      when: self.?lastTransitionTime.orValue(null) != null && oldSelf.?lastTransitionTime.orValue(null) != null
      variables:
        - name: moved
          expression: self.?status.orValue('') != oldSelf.?status.orValue('')
      rule: variables.moved == (self.lastTransitionTime != oldSelf.lastTransitionTime)
      fieldPath: .lastTransitionTime
      message: must change when status does, and only then
      messageExpression: |-
        variables.moved
          ? 'did not change, though status went from %s to %s'.format([oldSelf.status, self.status])
          : 'changed, though status stayed %s'.format([self.status])
    - id: time-not-back
      description: A condition that changes its status is not stamped earlier than before, as an old copy of it is.
      advisory: true
      path: status.conditions[type]
      when: self.?status != oldSelf.?status && self.?lastTransitionTime.orValue('') != '' && oldSelf.?lastTransitionTime.orValue('') != ''
      rule: timestamp(self.lastTransitionTime) >= timestamp(oldSelf.lastTransitionTime)
      fieldPath: .lastTransitionTime
      message: may not go back
      messageExpression: |-
        'went back from %s to %s: an older copy of the condition was written; re-read the object before writing'.format(
          [oldSelf.lastTransitionTime, self.lastTransitionTime])
    - id: final-condition-stays
      description: A condition in finalNames stays True, unless it is about an older spec or the object is being deleted.
      advisory: true
      when: '!has(self.metadata.deletionTimestamp)'
      variables:
        - name: lost
          expression: |-
            oldSelf.?status.?conditions.orValue([]).filter(was,
              was.?status.orValue('') == 'True' && string(was.?type.orValue('')).lowerAscii() in params.finalNames &&
              !self.?status.?conditions.orValue([]).exists(c, c.?type == was.?type && c.?status == was.?status) &&
              was.?observedGeneration.orValue(variables.observedBefore) in variables.current)
      rule: variables.lost == []
      fieldPath: .status.conditions
      message: a final condition was reopened or dropped
      messageExpression: '''%s was True, and this write takes that back; re-read the object before writing''.format([variables.lost[0].type])'
    - id: final-phase-stays
      description: A status.phase or status.state in finalNames changes only to Deleting or Terminating, unless it is about an older spec or the object is being deleted.
      advisory: true
      when: '!has(self.metadata.deletionTimestamp) && variables.observedBefore in variables.current'
      variables:
        - name: before
          expression: oldSelf.?status.?phase.or(oldSelf.?status.?state).orValue('')
        - name: after
          expression: self.?status.?phase.or(self.?status.?state).orValue('')
      rule: variables.after == variables.before || type(variables.before) != string || !(variables.before.lowerAscii() in params.finalNames) || variables.after.lowerAscii() in ['deleting', 'terminating']
      fieldPath: .status
      message: a final phase was reopened or dropped
      messageExpression: |-
        'went from %s, which is final, to %s; re-read the object before writing'.format(
          [variables.before, variables.after == '' ? 'nothing' : variables.after])
    - id: parent-observed-not-back
      advisory: true
      path: status.parents[controllerName,parentRef].conditions[type]
      when: variables.hasEntries && has(self.observedGeneration) && has(oldSelf.observedGeneration)
      rule: self.observedGeneration >= oldSelf.observedGeneration
      fieldPath: .observedGeneration
      message: may not fall; re-read the object before writing
    - id: parent-time-follows-status
      description: A stale cache restamps, and so do two moves between one write and the next, so this must never deny.
      path: status.parents[controllerName,parentRef].conditions[type]
      when: variables.hasEntries && has(self.lastTransitionTime) && has(oldSelf.lastTransitionTime)
      variables:
        - name: moved
          expression: self.?status.orValue('') != oldSelf.?status.orValue('')
      rule: variables.moved == (self.lastTransitionTime != oldSelf.lastTransitionTime)
      fieldPath: .lastTransitionTime
      message: must change when status does, and only then
      messageExpression: |-
        variables.moved
          ? 'did not change, though status went from %s to %s'.format([oldSelf.status, self.status])
          : 'changed, though status stayed %s'.format([self.status])
      advisory: true
    - id: parent-time-not-back
      description: A condition that changes its status is not stamped earlier than before, as an old copy of it is.
      advisory: true
      path: status.parents[controllerName,parentRef].conditions[type]
      when: variables.hasEntries && self.?status != oldSelf.?status && has(self.lastTransitionTime) && has(oldSelf.lastTransitionTime)
      rule: timestamp(self.lastTransitionTime) >= timestamp(oldSelf.lastTransitionTime)
      fieldPath: .lastTransitionTime
      message: may not go back
      messageExpression: |-
        'went back from %s to %s: an older copy of the condition was written; re-read the object before writing'.format(
          [oldSelf.lastTransitionTime, self.lastTransitionTime])
    - id: ancestor-observed-not-back
      advisory: true
      path: status.ancestors[controllerName,ancestorRef].conditions[type]
      when: variables.hasEntries && has(self.observedGeneration) && has(oldSelf.observedGeneration)
      rule: self.observedGeneration >= oldSelf.observedGeneration
      fieldPath: .observedGeneration
      message: may not fall; re-read the object before writing
    - id: ancestor-time-follows-status
      description: A stale cache restamps, and so do two moves between one write and the next, so this must never deny.
      path: status.ancestors[controllerName,ancestorRef].conditions[type]
      when: variables.hasEntries && has(self.lastTransitionTime) && has(oldSelf.lastTransitionTime)
      variables:
        - name: moved
          expression: self.?status.orValue('') != oldSelf.?status.orValue('')
      rule: variables.moved == (self.lastTransitionTime != oldSelf.lastTransitionTime)
      fieldPath: .lastTransitionTime
      message: must change when status does, and only then
      messageExpression: |-
        variables.moved
          ? 'did not change, though status went from %s to %s'.format([oldSelf.status, self.status])
          : 'changed, though status stayed %s'.format([self.status])
      advisory: true
    - id: ancestor-time-not-back
      description: A condition that changes its status is not stamped earlier than before, as an old copy of it is.
      advisory: true
      path: status.ancestors[controllerName,ancestorRef].conditions[type]
      when: variables.hasEntries && self.?status != oldSelf.?status && has(self.lastTransitionTime) && has(oldSelf.lastTransitionTime)
      rule: timestamp(self.lastTransitionTime) >= timestamp(oldSelf.lastTransitionTime)
      fieldPath: .lastTransitionTime
      message: may not go back
      messageExpression: |-
        'went back from %s to %s: an older copy of the condition was written; re-read the object before writing'.format(
          [oldSelf.lastTransitionTime, self.lastTransitionTime])
    - id: listener-observed-not-back
      advisory: true
      path: status.listeners[name].conditions[type]
      when: variables.hasEntries && has(self.observedGeneration) && has(oldSelf.observedGeneration)
      rule: self.observedGeneration >= oldSelf.observedGeneration
      fieldPath: .observedGeneration
      message: may not fall; re-read the object before writing
    - id: listener-time-follows-status
      description: A stale cache restamps, and so do two moves between one write and the next, so this must never deny.
      path: status.listeners[name].conditions[type]
      when: variables.hasEntries && has(self.lastTransitionTime) && has(oldSelf.lastTransitionTime)
      variables:
        - name: moved
          expression: self.?status.orValue('') != oldSelf.?status.orValue('')
      rule: variables.moved == (self.lastTransitionTime != oldSelf.lastTransitionTime)
      fieldPath: .lastTransitionTime
      message: must change when status does, and only then
      messageExpression: |-
        variables.moved
          ? 'did not change, though status went from %s to %s'.format([oldSelf.status, self.status])
          : 'changed, though status stayed %s'.format([self.status])
      advisory: true
    - id: listener-time-not-back
      description: A condition that changes its status is not stamped earlier than before, as an old copy of it is.
      advisory: true
      path: status.listeners[name].conditions[type]
      when: variables.hasEntries && self.?status != oldSelf.?status && has(self.lastTransitionTime) && has(oldSelf.lastTransitionTime)
      rule: timestamp(self.lastTransitionTime) >= timestamp(oldSelf.lastTransitionTime)
      fieldPath: .lastTransitionTime
      message: may not go back
      messageExpression: |-
        'went back from %s to %s: an older copy of the condition was written; re-read the object before writing'.format(
          [oldSelf.lastTransitionTime, self.lastTransitionTime])
  exemptions:
    - id: same-second
      rules:
        - time-follows-status
        - parent-time-follows-status
        - ancestor-time-follows-status
        - listener-time-follows-status
      reason: a stamp holds whole seconds, so two moves in one second share it
      when: variables.moved && now - timestamp(self.lastTransitionTime) < duration(params.stampLag) && timestamp(self.lastTransitionTime) - now < duration(params.stampLag)
    - id: kubelet-restamps
      rules:
        - time-follows-status
      reason: the kubelet writes only a pod's latest state, so a stamp may show moves that were never written
      when: '!variables.moved && request.kind.group == '''' && request.kind.kind == ''Pod'''
    - id: kubelet-restores
      rules:
        - time-not-back
      reason: when a node comes back, the kubelet restores the stamps that its pods had before they were marked not ready
      when: request.kind.group == '' && request.kind.kind == 'Pod'
