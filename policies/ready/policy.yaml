apiVersion: statusgate.dev/v1
kind: StatusGate
metadata:
  name: ready
spec:
  description: >-
    An object is ready only on evidence: it is of a built-in kind and has finished rolling out, its kind has no status,
    or a current condition or phase says so.
  match:
    - { group: "*", kind: "*", resource: "*" }
  params:
    # A type of condition that must be True, as for kubectl wait --for=condition=TYPE. It is evidence for any kind.
    condition: ""
    # Conditions that say that an object is ready. If it has one called Ready, the others do not count.
    readyConditions:
      [
        Ready,
        Available,
        Healthy,
        Established,
        Programmed,
        Accepted,
        Reconciled,
        Succeeded,
        Complete,
        Completed,
        AbleToScale,
        Approved,
      ]
    # Conditions that hold it if they are True. Each also matches the end of a type, as in SyncFailed, but not NotFailed.
    failedConditions: [Degraded, Failed, Failure, Error, Invalid, Denied]
    # Conditions that hold it if they are False. They match in the same way.
    neededConditions: [Healthy, Synced, Installed, ResolvedRefs]
    # Values of status.phase or status.state, in any case.
    readyPhases:
      [
        Ready,
        Available,
        Healthy,
        Active,
        Bound,
        Established,
        Running,
        Deployed,
        Provisioned,
        Succeeded,
        Successful,
        Success,
        Complete,
        Completed,
      ]
    unreadyPhases:
      [
        Pending,
        Progressing,
        InProgress,
        Initializing,
        Creating,
        Provisioning,
        Starting,
        Updating,
        Upgrading,
        Reconciling,
        Deleting,
        Terminating,
        Released,
        NotReady,
        Unhealthy,
        Degraded,
        Failed,
        Failure,
        CrashLoopBackOff,
        Error,
        Invalid,
        Red,
      ]
  variables:
    # These kinds have a rule of their own below, or nothing to roll out. No other condition or phase decides for them.
    - name: builtIn
      expression: >-
        ['v1/PersistentVolumeClaim', 'v1/Pod', 'v1/ReplicationController', 'v1/ResourceQuota', 'v1/Service',
          'apps/v1/DaemonSet', 'apps/v1/Deployment', 'apps/v1/ReplicaSet', 'apps/v1/StatefulSet', 'batch/v1/CronJob',
          'batch/v1/Job', 'networking.k8s.io/v1/Ingress', 'policy/v1/PodDisruptionBudget',
          'apiextensions.k8s.io/v1/CustomResourceDefinition', 'admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy',
          'flowcontrol.apiserver.k8s.io/v1/FlowSchema', 'flowcontrol.apiserver.k8s.io/v1/PriorityLevelConfiguration']

  rules:
    - id: not-terminating
      description: The object is not being deleted.
      rule: self.?metadata.?deletionTimestamp.orValue(null) == null
      message: is being deleted

    - id: generation-observed
      description: status.observedGeneration, if it holds a number, is the present generation.
      variables:
        - &observed
          name: observed
          expression: >-
            !self.?metadata.?generation.hasValue() ||
            !string(self.?status.?observedGeneration.orValue('')).matches('^[0-9]+$') ||
            string(self.status.observedGeneration) == string(self.metadata.generation)
      rule: variables.observed
      fieldPath: .status.observedGeneration
      message: the status is about an earlier generation
      messageExpression: >-
        'is %s, but the generation is %s'.format([self.status.observedGeneration, self.metadata.generation])

    - id: not-reconciling
      description: No Reconciling condition is True.
      variables:
        # Some controllers write `ready` for Ready, and `true` for True.
        - &conditions
          name: conditions
          expression: >-
            [self.?status.?conditions.orValue([])].map(list, type(list) == type([]) ? list : [])[0]
              .map(c, c.?type.orValue('') != '' && has(c.status), dyn({
                'type': dyn(c.type.charAt(0).upperAscii() + c.type.substring(1)),
                'status': dyn('%s'.format([c.status]).replace('true', 'True').replace('false', 'False')),
                ?'reason': c.?reason, ?'message': c.?message, ?'observedGeneration': c.?observedGeneration}))
        - name: found
          expression: variables.conditions.filter(c, c.type == 'Reconciling' && c.status == 'True')
      rule: variables.found == []
      fieldPath: .status.conditions
      message: is being reconciled
      messageExpression: &firstFound >-
        variables.found.map(c, ['%s is %s'.format([c.type, c.status])] + [?c.?reason, ?c.?message])[0]
          .filter(part, part != '').join(': ').replace('\n', ' ')

    - id: not-failed
      description: For the present spec, nothing is Stalled, no Job has Failed, and no progress deadline has passed.
      terminal: true
      variables:
        - *observed
        - *conditions
        - &kind { name: kind, expression: "self.apiVersion + '/' + self.kind" }
        - name: found
          expression: >-
            variables.conditions.filter(c,
              c.type == 'Stalled' && c.status == 'True' ||
              variables.kind == 'batch/v1/Job' && c.type == 'Failed' && c.status == 'True' ||
              variables.kind == 'apps/v1/Deployment' && c.type == 'Progressing' &&
                c.?reason.orValue('') == 'ProgressDeadlineExceeded' ||
              variables.kind == 'apiextensions.k8s.io/v1/CustomResourceDefinition' &&
                c.type == 'NamesAccepted' && c.status == 'False')
      rule: >-
        !variables.observed || self.?metadata.?deletionTimestamp.orValue(null) != null ||
        variables.found.all(c, c.?observedGeneration.orValue(0) != 0 && has(self.metadata.generation) &&
          c.observedGeneration < self.metadata.generation)
      fieldPath: .status.conditions
      message: has failed
      messageExpression: *firstFound

    - id: deployment-rolled-out
      description: Every replica is updated and available, and no old one is left.
      when: self.apiVersion == 'apps/v1' && self.kind == 'Deployment'
      variables:
        - &typed { name: conditions, expression: "self.?status.?conditions.orValue([])" }
        - &wanted { name: wanted, expression: "self.?spec.?replicas.orValue(1)" }
        - &status { name: status, expression: "self.?status.orValue({})" }
        - { name: counts, expression: "['replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas']" }
        - &lacking
          name: lacking
          expression: >-
            variables.counts.map(count, variables.status[?count].orValue(0) < variables.wanted,
              '%s is %d of %d'.format([count, variables.status[?count].orValue(0), variables.wanted]))
        - &surplus
          name: surplus
          expression: >-
            has(variables.status.replicas) && variables.status.replicas > variables.wanted
              ? ['old replicas are still running'] : []
        # The controller sets no Progressing condition if the deadline is the largest int32. While the Deployment is
        # paused, that condition says only so.
        - name: reasons
          expression: >-
            variables.lacking + variables.surplus +
            (self.?spec.?progressDeadlineSeconds.orValue(2147483647) == 2147483647 || self.?spec.?paused.orValue(false) ||
              variables.conditions.exists(c,
                c.type == 'Progressing' && c.status == 'True' && c.?reason.orValue('') == 'NewReplicaSetAvailable')
              ? [] : ['the new ReplicaSet is not available']) +
            (variables.conditions.exists(c, c.type == 'Available' && c.status == 'True') ? [] : ['it is not Available'])
      <<: &firstReason
        rule: variables.reasons == []
        fieldPath: .status
        message: is not ready
        messageExpression: variables.reasons[0]

    - id: statefulset-rolled-out
      description: Every replica is ready, and updated from the partition upwards.
      when: self.apiVersion == 'apps/v1' && self.kind == 'StatefulSet'
      variables:
        - *wanted
        - *status
        # With OnDelete, currentRevision does not follow the pods, so they are counted, as for a partition of 0.
        - name: partition
          expression: >-
            self.?spec.?updateStrategy.?type.orValue('') == 'OnDelete'
              ? optional.of(0) : self.?spec.?updateStrategy.?rollingUpdate.?partition
        - name: counts
          expression: "['replicas', 'readyReplicas'] + (variables.partition.hasValue() ? [] : ['currentReplicas'])"
        - *lacking
        - *surplus
        - &unseen
          name: unseen
          expression: >-
            has(self.metadata.generation) && !has(variables.status.observedGeneration)
              ? ['its controller has not seen it yet'] : []
        - name: reasons
          expression: >-
            variables.lacking + variables.surplus + variables.unseen +
            ((!variables.partition.hasValue()
              ? variables.status.?currentRevision.orValue('') == variables.status.?updateRevision.orValue('')
              : variables.status.?updatedReplicas.orValue(0) >= variables.wanted - variables.partition.value())
              ? [] : ['not every pod is at the new revision'])
      <<: *firstReason

    - id: daemonset-rolled-out
      description: Every node that should run the pod has an updated, available one.
      when: self.apiVersion == 'apps/v1' && self.kind == 'DaemonSet'
      variables:
        - *status
        - { name: wanted, expression: variables.status.desiredNumberScheduled }
        - name: counts
          expression: "['currentNumberScheduled', 'updatedNumberScheduled', 'numberReady', 'numberAvailable']"
        - *lacking
        - name: reasons
          expression: >-
            !has(self.metadata.generation) || !has(variables.status.observedGeneration) ||
            !has(variables.status.desiredNumberScheduled) ? ['its controller has not seen it yet'] : variables.lacking
      <<: *firstReason

    - id: replicaset-available
      description: Every replica is available.
      when: variables.kind in ['apps/v1/ReplicaSet', 'v1/ReplicationController']
      variables:
        - *kind
        - *typed
        - *wanted
        - *status
        - { name: counts, expression: "['fullyLabeledReplicas', 'readyReplicas', 'availableReplicas']" }
        - *lacking
        - *surplus
        - *unseen
        - name: reasons
          expression: >-
            variables.conditions.map(c, c.type == 'ReplicaFailure' && c.status == 'True',
              'it cannot make pods: ' + c.?message.orValue('')) +
            variables.lacking + variables.surplus + variables.unseen
      <<: *firstReason

    - id: pod-ready
      description: The pod is Ready or has ended. A crash loop or a lack of nodes can pass, so neither ends the wait.
      when: self.apiVersion == 'v1' && self.kind == 'Pod'
      variables:
        - *typed
        - { name: phase, expression: "self.?status.?phase.orValue('unset')" }
      rule: >-
        variables.phase in ['Succeeded', 'Failed'] ||
        variables.phase == 'Running' && variables.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
      fieldPath: .status
      message: the pod is not Ready
      messageExpression: >-
        (['the pod is not Ready; its phase is ' + variables.phase] +
          variables.conditions.map(c, c.type == 'PodScheduled' && c.status == 'False',
            (['it is not scheduled'] + [?c.?reason, ?c.?message]).join(': ')) +
          self.?status.?containerStatuses.orValue([]).map(container, container.?state.?waiting.?reason.hasValue(),
            '%s is in %s'.format([container.name, container.state.waiting.reason]))).join('; ')

    - id: pod-not-failed
      description: The pod's phase is not Failed.
      terminal: true
      when: self.apiVersion == 'v1' && self.kind == 'Pod'
      rule: self.?status.?phase.orValue('') != 'Failed'
      fieldPath: .status.phase
      message: the pod has failed

    - id: job-started
      description: The Job has started, or is suspended.
      when: &job self.apiVersion == 'batch/v1' && self.kind == 'Job'
      variables: [*typed]
      rule: >-
        self.?status.?startTime.orValue('') != '' || variables.conditions.exists(c, c.status == 'True' &&
          (c.type in ['Complete', 'Failed'] || c.type == 'Suspended' && self.?spec.?suspend.orValue(false)))
      fieldPath: .status.startTime
      message: the Job has not started

    - id: job-complete
      description: The Job has finished.
      when: *job
      variables: [*typed]
      rule: variables.conditions.exists(c, c.type in ['Complete', 'Failed'] && c.status == 'True')
      fieldPath: .status.conditions
      message: the Job has not finished

    - id: claim-bound
      description: The PersistentVolumeClaim is Bound.
      when: self.apiVersion == 'v1' && self.kind == 'PersistentVolumeClaim'
      rule: self.?status.?phase.orValue('') == 'Bound'
      fieldPath: .status.phase
      message: the claim is not Bound

    - id: service-has-ip
      description: A LoadBalancer Service has an address.
      when: self.apiVersion == 'v1' && self.kind == 'Service' && self.?spec.?type.orValue('') == 'LoadBalancer'
      rule: &hasAddress self.?status.?loadBalancer.?ingress.orValue([]).exists(point, has(point.ip) || has(point.hostname))
      fieldPath: .status.loadBalancer
      message: the load balancer has no address

    - id: crd-established
      description: The CRD is Established.
      when: self.apiVersion == 'apiextensions.k8s.io/v1' && self.kind == 'CustomResourceDefinition'
      variables: [*typed]
      rule: variables.conditions.exists(c, c.type == 'Established' && c.status == 'True')
      fieldPath: .status.conditions
      message: the CRD is not Established

    - id: ingress-has-address
      description: The Ingress has an address.
      when: variables.kind == 'networking.k8s.io/v1/Ingress'
      variables: [*kind]
      rule: *hasAddress
      fieldPath: .status.loadBalancer
      message: the Ingress has no address

    - id: condition-true
      description: The conditions that say whether it is ready are True, and so is the one that `condition` names.
      variables:
        - *conditions
        - *kind
        - &isOther { name: isOther, expression: "!(variables.kind in variables.builtIn)" }
        # A Gateway API route or policy has a list of conditions for each parent, so this is a list of lists.
        - &lists
          name: lists
          expression: >-
            [variables.conditions] + (self.?status.?parents.orValue([]) + self.?status.?ancestors.orValue([]))
              .map(parent, parent.?conditions.orValue([]))
        - &asked { name: asked, expression: params.condition.lowerAscii() }
        - &deciding
          name: deciding
          expression: >-
            variables.lists.map(list, list.filter(c, c.type.lowerAscii() == variables.asked || variables.isOther && (
              c.type == 'Ready' ||
              c.type in params.readyConditions && variables.asked == '' && !list.exists(other, other.type == 'Ready'))))
        - name: found
          expression: >-
            (variables.deciding.map(list, list.filter(c, !(c.status in [dyn('True'), dyn(true)])))
              .filter(list, list != []) + [[]])[0]
      rule: >-
        variables.found == [] &&
        (variables.asked == '' || variables.lists.exists(list, list.exists(c, c.type.lowerAscii() == variables.asked)))
      fieldPath: .status.conditions
      message: a condition is not True
      messageExpression: >-
        variables.found == [] ? 'has no condition ' + params.condition :
        variables.found.map(c, ['%s is %s'.format([c.type, c.status])] + [?c.?reason, ?c.?message])[0]
          .filter(part, part != '').join(': ').replace('\n', ' ')

    - id: condition-current
      description: Those conditions, and a True Stalled, are not about an earlier generation.
      variables:
        - *conditions
        - *kind
        - *isOther
        - *lists
        - *asked
        - *deciding
        - name: stale
          expression: >-
            (variables.deciding + [variables.conditions.filter(c, c.type == 'Stalled' && c.status == 'True')])
              .map(list, list.filter(c, c.?observedGeneration.orValue(0) != 0 && has(self.metadata.generation) &&
                int(c.observedGeneration) < self.metadata.generation))
              .filter(list, list != [])
      rule: variables.stale == []
      fieldPath: .status.conditions
      message: a condition is about an earlier generation
      messageExpression: >-
        variables.stale[0].map(c,
          '%s is about generation %s, not %s'.format([c.type, c.observedGeneration, self.metadata.generation]))[0]

    - id: not-degraded
      description: None of `failedConditions` is True, and none of `neededConditions` is False. It does not run if `condition` is set.
      when: &guessing variables.isOther && params.condition == ''
      variables:
        - *conditions
        - *kind
        - *isOther
        - *lists
        - name: found
          expression: >-
            (variables.lists.map(list, list.filter(c,
              (c.status == 'True' ? params.failedConditions : c.status == 'False' ? params.neededConditions : [])
                .exists(end, c.type.endsWith(end) && !['No', 'Not'].exists(no, c.type.endsWith(no + end)))))
              .filter(list, list != []) + [[]])[0]
      rule: variables.found == []
      fieldPath: .status.conditions
      message: reports a failure
      messageExpression: *firstFound

    - id: phase-ready
      description: The phase, state or health is none of `unreadyPhases`. It does not run if `condition` is set.
      when: *guessing
      variables:
        - *kind
        - *isOther
        - &phases
          name: phases
          expression: >-
            [?self.?status.?phase, ?self.?status.?state].filter(phase, type(phase) == string)
        - name: reasons
          expression: >-
            variables.phases.map(phase, params.unreadyPhases.exists(word, word.lowerAscii() == phase.lowerAscii()),
              'is ' + phase) +
            [?self.?status.?health].map(health,
              type(health) == string && params.unreadyPhases.exists(word, word.lowerAscii() == health.lowerAscii()),
              'health is ' + health)
      <<: *firstReason

    - id: parents-reported
      description: A route has a status from each parent that it names. It does not run if `condition` is set.
      when: params.condition == ''
      variables:
        - name: reasons
          expression: >-
            !self.?status.?parents.hasValue() ? [] : self.?spec.?parentRefs.orValue([]).map(ref,
              !self.status.parents.exists(parent, parent.?parentRef.?name == ref.?name),
              'has no status from its parent ' + ref.name)
      <<: *firstReason

    - id: listeners-ready
      description: >-
        Below each listener of a Gateway, those of `readyConditions` and `neededConditions` that it has are True. It does
        not run if `condition` is set.
      when: params.condition == '' && self.?status.?listeners.hasValue() && type(self.status.listeners) == type([])
      variables:
        - name: found
          expression: >-
            (self.status.listeners.map(listener, type(listener) == type({}), listener.?conditions.orValue([])
              .filter(c, c.type in params.readyConditions + params.neededConditions && c.status != 'True'))
              .filter(list, list != []) + [[]])[0]
      rule: variables.found == []
      fieldPath: .status.listeners
      message: a listener is not ready
      messageExpression: *firstFound

    - id: fields-agree
      description: >-
        Without a Ready condition, status.ready is not false, no count of ready or available replicas is short, no
        condition for a part, such as DatabaseReady, is False, and it is not Progressing. It does not run if `condition`
        is set.
      when: *guessing
      variables:
        - *conditions
        - *kind
        - *isOther
        - *status
        - name: lacking
          expression: >-
            ['readyReplicas', 'availableReplicas'].map(count,
              [count, 'replicas'].all(key, key in variables.status && type(variables.status[key]) == int) &&
                variables.status[count] < variables.status.replicas,
              '%s is %d of %d'.format([count, variables.status[count], variables.status.replicas]))
        # Kinds that follow Deployment stay Progressing when they are done, with a reason such as NewReplicaSetAvailable.
        - name: reasons
          expression: >-
            variables.conditions.exists(c, c.type == 'Ready') ? [] :
            (variables.status.?ready.orValue(true) == false ? ['ready is false'] : []) + variables.lacking +
            variables.conditions.map(c, c.status == 'False' && c.type.endsWith('Ready') && !c.type.endsWith('NotReady'),
              c.type + ' is False') +
            variables.conditions.map(c,
              c.type == 'Progressing' && c.status == 'True' && !c.?reason.orValue('').endsWith('Available'),
              'Progressing is True')
      <<: *firstReason

    - id: has-status
      description: The object has a status, unless its kind has none. So one that no controller has seen is not ready.
      when: *guessing
      variables: [*kind, *isOther, *status]
      rule: variables.status != {} || variables.kind in kindsWithoutStatus
      message: has no status yet

    - id: status-understood
      description: The status has one of `readyConditions` or `readyPhases`, or else there is no telling.
      inconclusive: true
      when: *guessing
      variables: [*conditions, *kind, *isOther, *lists, *status, *phases]
      rule: >-
        variables.status == {} || variables.lists.exists(list, list.exists(c, c.type in params.readyConditions)) ||
        variables.phases.exists(phase,
          (params.readyPhases + params.unreadyPhases).exists(word, word.lowerAscii() == phase.lowerAscii()))
      fieldPath: .status
      message: no condition or phase says whether it is ready; name the condition to wait for with --param condition=TYPE
