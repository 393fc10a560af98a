# Generated from policies/static-pod-rollout by scripts/chart-policies.ts. Do not edit.
apiVersion: statusgate.dev/v1
kind: StatusPolicy
metadata:
  name: static-pod-rollout
  annotations:
    statusgate.dev/optional-in-export: target-not-abandoned, target-within-latest, latest-available-monotonic, target-above-latest, target-above-current, rolling-entry-stays, current-within-latest, rollout-ends, rollout-goes-on
spec:
  description: OpenShift's static-pod operators roll out one node at a time, and a node reaches only the revision that it was sent to. Some writers send explicit zeros and others drop them, so an absent number counts as 0.
  match:
    - group: operator.openshift.io
      kind: KubeAPIServer
      resource: kubeapiservers
    - group: operator.openshift.io
      kind: KubeControllerManager
      resource: kubecontrollermanagers
    - group: operator.openshift.io
      kind: KubeScheduler
      resource: kubeschedulers
    - group: operator.openshift.io
      kind: Etcd
      resource: etcds
  triggers:
    - status.nodeStatuses
    - status.latestAvailableRevision
  action: deny
  params:
    rolloutWithin: 30m
  context:
    infrastructure:
      apiVersion: config.openshift.io/v1
      kind: Infrastructure
      name: cluster
  variables:
    - name: rolling
      expression: object.status.nodeStatuses.filter(node, node.?targetRevision.orValue(0) != 0)
  guarantees:
    - id: one-at-a-time
      holds: size(self.?status.?nodeStatuses.orValue([]).filter(n, n.?targetRevision.orValue(0) != 0)) <= 1
  rules:
    - id: single-target
      description: A node that was rolling already may go on, so an object with several targets can heal.
      path: status.nodeStatuses[nodeName,nodeUID?]
      optionalOldSelf: true
      scan: true
      variables:
        - name: other
          expression: 'variables.rolling[variables.rolling[0].nodeName == self.nodeName ? 1 : 0]'
      rule: self.?targetRevision.orValue(0) == 0 || oldSelf.?targetRevision.orValue(0) != 0 || size(variables.rolling) == 1
      fieldPath: .targetRevision
      message: only one node may have a nonzero targetRevision at a time
      messageExpression: |-
        'node %s cannot start on revision %d while node %s rolls to revision %d: '.format(
          [self.nodeName, self.targetRevision, variables.other.nodeName, variables.other.targetRevision]
        ) + 'only one node may have a nonzero targetRevision at a time; re-read the object before retrying'
    - id: current-follows-target
      description: The revision need not rise, and the target need not be cleared in the same write.
      path: status.nodeStatuses[nodeName,nodeUID?]
      variables:
        - name: current
          expression: self.?currentRevision.orValue(0)
        - name: oldCurrent
          expression: oldSelf.?currentRevision.orValue(0)
        - name: oldTarget
          expression: oldSelf.?targetRevision.orValue(0)
      rule: variables.current == variables.oldCurrent || (variables.oldTarget != 0 && variables.current == variables.oldTarget)
      fieldPath: .currentRevision
      message: currentRevision may only change to the previous targetRevision
      messageExpression: |-
        'node %s cannot change from %d to %d: '.format([self.nodeName, variables.oldCurrent, variables.current]) + (variables.oldTarget != 0
          ? 'it may only change to the previous targetRevision, %d'.format([variables.oldTarget])
          : 'it had no targetRevision, so currentRevision must stay %d'.format([variables.oldCurrent])) +
        '; re-read the object before retrying'
    - id: current-not-unset
      description: A zero may be dropped, as every typed update does.
      path: status.nodeStatuses[nodeName,nodeUID?]
      rule: has(self.currentRevision) || oldSelf.?currentRevision.orValue(0) == 0
      fieldPath: .currentRevision
      reason: FieldValueRequired
      message: a nonzero currentRevision may not be removed
      messageExpression: |-
        'node %s cannot lose its currentRevision, %d: keep it, or remove the whole entry'.format(
          [self.nodeName, oldSelf.currentRevision])
    - id: new-node-starts-empty
      description: An entry is new if no old entry has its nodeName, or if its nodeUID has changed.
      path: status.nodeStatuses[nodeName,nodeUID?]
      optionalOldSelf: true
      rule: oldSelf.hasValue() || (self.?currentRevision.orValue(0) == 0 && self.?targetRevision.orValue(0) == 0)
      message: a new node entry may not have a currentRevision or a targetRevision
      messageExpression: |-
        'node %s is new, but has currentRevision %d and targetRevision %d: '.format(
          [self.nodeName, self.?currentRevision.orValue(0), self.?targetRevision.orValue(0)]
        ) + 'a new entry starts with both 0 or unset; re-read the object before retrying'
    - id: target-not-abandoned
      description: A node whose target is taken away may be restarting already, and the next node is then free to restart too. Failure records outlive a retry, so one counts only if this very write makes or advances it, or if it says that the operand failed. A retry that still sees the failed pod clears the target again with the same count.
      path: status.nodeStatuses[nodeName,nodeUID?]
      when: has(oldSelf.targetRevision)
      variables:
        - name: oldTarget
          expression: oldSelf.targetRevision
        - name: failed
          expression: |-
            self.?lastFailedRevision.orValue(0) == variables.oldTarget && (oldSelf.?lastFailedRevision.orValue(0) != variables.oldTarget ||
              self.?lastFailedCount.orValue(0) > oldSelf.?lastFailedCount.orValue(0) ||
              self.?lastFailedReason.orValue('') == 'OperandFailed')
      rule: self.?targetRevision.orValue(0) >= variables.oldTarget || self.?currentRevision.orValue(0) >= variables.oldTarget || variables.failed
      fieldPath: .targetRevision
      message: targetRevision may only be lowered or cleared once the node reaches it, or by a write that records its failure
      messageExpression: |-
        'node %s cannot drop from target %d to %d: '.format(
          [self.nodeName, variables.oldTarget, self.?targetRevision.orValue(0)]
        ) + 'it has not reached that revision, and this write records no new failure of it; ' + 're-read the object before retrying'
    - id: target-within-latest
      description: A target that the write leaves alone is not judged, so latestAvailableRevision may fall below it.
      path: status.nodeStatuses[nodeName,nodeUID?]
      optionalOldSelf: true
      variables:
        - name: target
          expression: self.?targetRevision.orValue(0)
        - name: latest
          expression: object.status.?latestAvailableRevision.orValue(0)
      rule: variables.target == oldSelf.?targetRevision.orValue(0) || variables.target <= variables.latest
      fieldPath: .targetRevision
      message: targetRevision may not be set above latestAvailableRevision
      messageExpression: |-
        'node %s cannot be sent to revision %d: latestAvailableRevision is %d; re-read the object before retrying'.format(
          [self.nodeName, variables.target, variables.latest])
    - id: latest-available-monotonic
      description: The revision controller lowers the field on purpose when the newest revision-status ConfigMap is gone, and makes no revision until that write is stored, so this warns. It stands at the root so that it also sees the field, or the whole status, removed.
      action: warn
      optionalOldSelf: true
      variables:
        - name: latest
          expression: self.?status.?latestAvailableRevision.orValue(0)
        - name: oldLatest
          expression: oldSelf.?status.?latestAvailableRevision.orValue(0)
      rule: variables.latest >= variables.oldLatest
      fieldPath: .status.latestAvailableRevision
      message: latestAvailableRevision decreased, so the newest revision-status ConfigMap is gone or the writer's cache is stale
      messageExpression: |-
        'decreased from %d to %d: either the ConfigMap revision-status-%d is gone, '.format(
          [variables.oldLatest, variables.latest, variables.oldLatest]
        ) + 'as after a deletion or an etcd restore, or the writer has a stale cache'
    - id: target-above-current
      description: The installer never finishes such a target, and no other node can start while it stands.
      action: warn
      advisory: true
      path: status.nodeStatuses[nodeName,nodeUID?]
      optionalOldSelf: true
      rule: self.?targetRevision.orValue(0) == 0 || self.targetRevision == oldSelf.?targetRevision.orValue(0) || self.targetRevision > self.?currentRevision.orValue(0)
      fieldPath: .targetRevision
      message: targetRevision was set at or below currentRevision, which blocks the rollout until there is a newer revision
      messageExpression: |-
        'node %s is sent to revision %d, but is at %d already: '.format(
          [self.nodeName, self.targetRevision, self.?currentRevision.orValue(0)]
        ) + 'the installer never finishes such a target, and no other node can start; force a new revision'
    - id: rolling-entry-stays
      description: An operator with a stale Node cache removes the entry of a node that is restarting, and the next node then restarts too. The removal of a node that is really gone looks the same. The rule stands at the root so that it also sees the list, or the whole status, removed.
      action: warn
      advisory: true
      variables:
        - name: removed
          expression: |-
            oldSelf.?status.?nodeStatuses.orValue([]).filter(was,
              was.?targetRevision.orValue(0) != 0 &&
              !self.?status.?nodeStatuses.orValue([]).exists(node,
                node.nodeName == was.nodeName &&
                (!has(node.nodeUID) || !has(was.nodeUID) || node.nodeUID == was.nodeUID)))
      rule: size(variables.removed) == 0
      fieldPath: .status.nodeStatuses
      message: the entry of a node that was rolling was removed, so another node may restart while that one is down
      messageExpression: |-
        'node %s was removed while it rolled to revision %d: '.format(
          [variables.removed[0].nodeName, variables.removed[0].targetRevision]
        ) + 'if the node still exists, the writer has a stale cache and another node may restart while this one is down'
    - id: current-within-latest
      description: It needs no old object, so a scan and the monitor find what was stored while the webhook was down.
      action: warn
      advisory: true
      path: status.nodeStatuses[nodeName,nodeUID?]
      rule: self.?currentRevision.orValue(0) <= object.status.?latestAvailableRevision.orValue(0)
      fieldPath: .currentRevision
      message: currentRevision is above latestAvailableRevision
      messageExpression: |-
        'node %s is at revision %d, but latestAvailableRevision is %d: '.format(
          [self.nodeName, self.?currentRevision.orValue(0), object.status.?latestAvailableRevision.orValue(0)]
        ) + 'either a revision-status ConfigMap is gone, or one of the two numbers is wrong'
  overTime:
    - id: rollout-ends
      description: A node is done with its targetRevision within rolloutWithin, retries and newer targets included.
      action: warn
      path: status.nodeStatuses[nodeName,nodeUID?]
      rule: self.?targetRevision.orValue(0) == 0
      within: params.rolloutWithin
      fieldPath: .targetRevision
      message: the node's rollout has not ended
      messageExpression: |-
        'node %s has been rolling for %s, and is at revision %d with target %d: see its installer pod'.format(
          [self.nodeName, params.rolloutWithin, self.?currentRevision.orValue(0), self.targetRevision])
    - id: rollout-goes-on
      description: While a node is behind latestAvailableRevision, some node starts to roll within rolloutWithin.
      action: warn
      path: status
      when: has(self.nodeStatuses)
      variables:
        - name: behind
          expression: self.nodeStatuses.filter(node, node.?currentRevision.orValue(0) < self.?latestAvailableRevision.orValue(0))
      rule: variables.behind == [] || variables.rolling != []
      within: params.rolloutWithin
      fieldPath: .nodeStatuses
      message: a node is behind latestAvailableRevision, and no node is rolling
      messageExpression: |-
        'node %s is behind revision %d, and no node has been rolling for %s: see the operator'.format(
          [variables.behind[0].nodeName, self.latestAvailableRevision, params.rolloutWithin])
  exemptions:
    - id: sno-fallback
      rules:
        - current-follows-target
      reason: a single node may fall back to its last good revision
      when: |-
        context.?infrastructure.?status.?controlPlaneTopology.orValue('') == 'SingleReplica' && size(object.status.nodeStatuses) == 1 && size(oldObject.status.nodeStatuses) == 1 && 0 < variables.current && variables.current < variables.oldCurrent && self.?lastFailedReason.orValue('') == 'OperandFailedFallback' && self.?lastFailedRevision.orValue(0) == [variables.oldCurrent, variables.oldTarget].max() && self.?lastFallbackCount.orValue(0) ==
          (oldSelf.?lastFailedRevision.orValue(0) == self.lastFailedRevision
            ? oldSelf.?lastFallbackCount.orValue(0) + 1
            : 1)
    - id: target-above-latest
      rules:
        - target-not-abandoned
      reason: a node can never reach a revision that does not exist, so such a target may be lowered
      when: variables.oldTarget > oldObject.status.?latestAvailableRevision.orValue(0) && self.?targetRevision.orValue(0) != 0
