apiVersion: statusgate.dev/v1
kind: StatusGate
metadata:
  name: argocd-ready
spec:
  description: >-
    Every Argo CD Application has synced and settled. An app-of-apps is Synced and Healthy before it has made any
    child, so the children that it lists must exist too.
  match:
    - { group: argoproj.io, kind: Application, resource: applications, subresource: "" }
  params:
    # NAME or NAMESPACE/NAME. If empty, every Application that lists children is a root.
    root: ""
    # Asks for a Succeeded operation of the roots only: a child that waits on health can stay Running.
    succeededRootOnly: false
    # For a cluster whose pods never run, such as KWOK's.
    simulated: false
  variables:
    - name: settledStates
      expression: >-
        ['Synced+Healthy'] + (params.simulated ? ['Synced+Progressing', 'Synced+Degraded', 'OutOfSync+Healthy'] : [])
    # An Application may manage itself, and app.k8s.io has a kind of the same name. Neither is a child.
    - name: apps
      expression: >-
        objects.map(app, {
          'name': app.metadata.name,
          'id': dyn(app.metadata.?namespace.orValue('') + '/' + app.metadata.name),
          'state': dyn(
            app.?status.?sync.?status.orValue('unset') + '+' + app.?status.?health.?status.orValue('unset')),
          'phase': app.?status.?operationState.?phase.orValue('unset'),
          'hasChildren': dyn(app.?status.?resources.orValue([]).exists(item,
            item.?kind.orValue('') == 'Application' && item.?group.orValue('argoproj.io') == 'argoproj.io' &&
            (item.name != app.metadata.name ||
              item.?namespace.orValue(app.metadata.?namespace.orValue('')) != app.metadata.?namespace.orValue(''))))
        })
    - name: ids
      expression: variables.apps.map(app, app.id)
    - name: parents
      expression: variables.apps.filter(app, app.hasChildren)
    # With no app-of-apps, each Application is its own root, so that something is always asked to have synced.
    - name: roots
      expression: >-
        params.root != '' ? variables.apps.filter(app, params.root in [app.name, app.id])
        : variables.parents != [] ? variables.parents
        : variables.apps

  rules:
    - id: app-settled
      variables:
        - name: state
          expression: self.?status.?sync.?status.orValue('unset') + '+' + self.?status.?health.?status.orValue('unset')
      rule: variables.state in variables.settledStates
      fieldPath: .status
      message: the Application is not Synced and Healthy
      messageExpression: >-
        'sync and health are %s, not %s'.format([variables.state, variables.settledStates.join(' or ')])

    - id: all-apps-settled
      scope: set
      variables:
        - name: unsettled
          expression: variables.apps.filter(app, !(app.state in variables.settledStates))
      rule: variables.unsettled == []
      message: not every Application is settled
      messageExpression: >-
        'only %d of %d Applications are settled'.format([size(objects) - size(variables.unsettled), size(objects)])

    - id: app-synced-once
      when: "!params.succeededRootOnly"
      rule: self.?status.?operationState.?phase.orValue('') == 'Succeeded'
      fieldPath: .status.operationState.phase
      message: the last sync has not Succeeded
      messageExpression: >-
        'is %s, not Succeeded'.format([self.?status.?operationState.?phase.orValue('unset')])

    - id: root-synced-once
      scope: set
      variables:
        - name: unsynced
          expression: variables.roots.filter(root, root.phase != 'Succeeded')
      rule: variables.roots != [] && variables.unsynced == []
      message: a root Application has not synced
      messageExpression: >-
        variables.roots == []
          ? 'there is no root Application named %s'.format([params.root])
          : variables.unsynced.map(root,
              'the operation phase of the root %s is %s, not Succeeded'.format([root.name, root.phase])).join('; ')

    - id: children-present
      variables:
        - name: home
          expression: self.metadata.?namespace.orValue('')
        # A file may leave the namespace out of its objects, and then the name alone must do.
        - name: missing
          expression: >-
            self.?status.?resources.orValue([]).filter(item,
              item.?kind.orValue('') == 'Application' && item.?group.orValue('argoproj.io') == 'argoproj.io' &&
              !(item.?namespace.orValue(variables.home) + '/' + item.name in variables.ids) &&
              !('/' + item.name in variables.ids)
            ).map(item, item.name)
        - name: isChildlessRoot
          expression: >-
            params.root in [string(self.metadata.name), variables.home + '/' + self.metadata.name] &&
            variables.roots.all(root, !root.hasChildren)
      rule: variables.missing == [] && !variables.isChildlessRoot
      fieldPath: .status.resources
      message: a child Application is missing
      messageExpression: >-
        variables.missing == []
          ? 'the root lists no child Application'
          : 'lists Applications that do not exist: ' + variables.missing.join(', ')
