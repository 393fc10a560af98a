apiVersion: statusgate.dev/v1
kind: StatusGate
metadata:
  name: pods-scheduled
spec:
  description: Every pod has a node, and none has failed. Leave namespaces out with --exclude-namespace.
  match:
    - { kind: Pod, resource: pods }

  rules:
    - id: pod-scheduled
      description: A pod that was made with a nodeName has no PodScheduled condition until its kubelet reports.
      variables:
        - name: scheduling
          expression: self.?status.?conditions.orValue([]).filter(c, c.?type.orValue('') == 'PodScheduled')
      rule: >-
        self.?spec.?nodeName.orValue('') != '' ||
        self.?status.?phase.orValue('') in ['Running', 'Succeeded'] ||
        variables.scheduling.exists(c, c.?status.orValue('') == 'True')
      fieldPath: .spec.nodeName
      reason: FieldValueRequired
      message: the pod has no node
      messageExpression: >-
        (['the pod has no node'] + [?variables.scheduling[?0].?reason, ?variables.scheduling[?0].?message]).join(': ')

    - id: pod-not-failed
      description: No pod leaves the phase Failed.
      terminal: true
      rule: self.?status.?phase.orValue('') != 'Failed'
      fieldPath: .status.phase
      message: the pod has failed
      messageExpression: >-
        (['the pod has failed'] + [?self.status.?reason, ?self.status.?message]).join(': ')
