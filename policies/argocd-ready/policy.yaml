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
    # NAME or NAMESPACE/NAME: only this Application and those below it are judged.
    # If empty, all are, and every Application that lists children is a root.
    root: ""
    # The commit (7 characters or more) or chart version that the topmost Applications must be at, in any one source.
    revision: ""
    # Asks for a Succeeded operation of the roots only: a child that waits on health can stay Running.
    succeededRootOnly: false
    # For a cluster whose pods never run, such as KWOK's.
    simulated: false
  variables:
    - name: settledStates
      expression: >-
        ['Synced+Healthy'] + (params.simulated ? ['Synced+Progressing', 'Synced+Degraded', 'OutOfSync+Healthy'] : [])
    - name: isUnqualified
      expression: objects.exists(app, app.metadata.?namespace.orValue('') == '')
    # `refs` are the ways in which a parent can list an Application: by name, or by the ApplicationSet that made it. A file
    # may leave the namespace out of its objects, and then the name alone must do, so `children` has both forms.
    # An Application may manage itself, and app.k8s.io has a kind of the same name. Neither is a child.
    - name: all
      expression: >-
        objects.map(app, [app.metadata.?namespace.orValue('')].map(home, [
          app.?status.?resources.orValue([]).filter(item,
            item.?kind.orValue('') in ['Application', 'ApplicationSet'] &&
            item.?group.orValue('argoproj.io') == 'argoproj.io' &&
            (item.kind != 'Application' || item.name != app.metadata.name || item.?namespace.orValue(home) != home))
        ].map(listed, {
          'name': app.metadata.name,
          'id': dyn(home + '/' + app.metadata.name),
          'state': dyn(
            app.?status.?sync.?status.orValue('unset') + '+' + app.?status.?health.?status.orValue('unset')),
          'phase': app.?status.?operationState.?phase.orValue('unset'),
          'revisions': dyn(app.?status.?sync.?revisions.orValue([]) + [?app.?status.?sync.?revision]),
          'hasChildren': dyn(listed.exists(item, item.kind == 'Application')),
          'refs': dyn(['Application/' + home + '/' + app.metadata.name] + app.metadata.?ownerReferences.orValue([])
            .map(owner, owner.kind == 'ApplicationSet', 'ApplicationSet/' + home + '/' + owner.name)),
          'children': dyn(listed.map(item, item.kind + '/' + item.?namespace.orValue(home) + '/' + item.name) +
            (variables.isUnqualified ? listed.map(item, item.kind + '//' + item.name) : []))
        })[0])[0])
    - name: ids
      expression: variables.all.map(app, app.id)
    # CEL cannot recurse, so the tree below `root` is walked one depth at a time.
    - name: depth0
      expression: variables.all.filter(app, params.root in [app.name, app.id])
    - name: depth1
      expression: >-
        [variables.depth0.filter(app, app.children != [])].map(parents,
          variables.all.filter(app, parents.exists(parent, sets.intersects(app.refs, parent.children))))[0]
    - name: depth2
      expression: >-
        [variables.depth1.filter(app, app.children != [])].map(parents,
          variables.all.filter(app, parents.exists(parent, sets.intersects(app.refs, parent.children))))[0]
    - name: depth3
      expression: >-
        [variables.depth2.filter(app, app.children != [])].map(parents,
          variables.all.filter(app, parents.exists(parent, sets.intersects(app.refs, parent.children))))[0]
    - name: depth4
      expression: >-
        [variables.depth3.filter(app, app.children != [])].map(parents,
          variables.all.filter(app, parents.exists(parent, sets.intersects(app.refs, parent.children))))[0]
    - name: depth5
      expression: >-
        [variables.depth4.filter(app, app.children != [])].map(parents,
          variables.all.filter(app, parents.exists(parent, sets.intersects(app.refs, parent.children))))[0]
    - name: depth6
      expression: >-
        [variables.depth5.filter(app, app.children != [])].map(parents,
          variables.all.filter(app, parents.exists(parent, sets.intersects(app.refs, parent.children))))[0]
    - name: above
      expression: >-
        (variables.depth0 + variables.depth1 + variables.depth2 + variables.depth3 + variables.depth4 + variables.depth5)
          .map(app, app.id)
    # Of a tree that goes deeper than that, every Application is judged, so that none of it is missed.
    - name: judgesAll
      expression: params.root == '' || variables.depth6.exists(app, !(app.id in variables.above))
    - name: apps
      expression: variables.all.filter(app, variables.judgesAll || app.id in variables.above)
    - name: parents
      expression: variables.all.filter(app, app.hasChildren)
    # With no app-of-apps, each Application is its own root, so that something is always asked to have synced.
    - name: roots
      expression: >-
        params.root != '' ? variables.depth0 : variables.parents != [] ? variables.parents : variables.all

  rules:
    - id: app-settled
      description: The Application is Synced and Healthy.
      when: &judged >-
        variables.judgesAll || self.metadata.?namespace.orValue('') + '/' + self.metadata.name in variables.above
      variables:
        - name: state
          expression: self.?status.?sync.?status.orValue('unset') + '+' + self.?status.?health.?status.orValue('unset')
      rule: variables.state in variables.settledStates
      fieldPath: .status
      message: the Application is not Synced and Healthy
      messageExpression: >-
        'sync and health are %s, not %s'.format([variables.state, variables.settledStates.join(' or ')])

    - id: not-terminating
      description: The Application is not being deleted.
      when: *judged
      rule: self.metadata.?deletionTimestamp.orValue(null) == null
      message: is being deleted

    - id: all-apps-settled
      description: Every Application is; it gives the count.
      scope: set
      variables:
        - name: unsettled
          expression: variables.apps.filter(app, !(app.state in variables.settledStates))
      rule: variables.unsettled == []
      message: not every Application is settled
      messageExpression: >-
        'only %d of %d Applications are settled'.format([
          size(variables.apps) - size(variables.unsettled), size(variables.apps)])

    - id: status-current
      description: >-
        The status is about the present spec. An Application has no observedGeneration, but with each sync status Argo CD
        copies what it compared into status.sync.comparedTo, less the empty fields.
      when: *judged
      variables:
        - name: empty
          expression: "[dyn(null), dyn(false), dyn(0), dyn(''), dyn([]), dyn({})]"
        - name: spec
          expression: self.?spec.orValue({})
        - name: compared
          expression: self.status.sync.comparedTo
        - name: isMultiSource
          expression: "!has(variables.spec.sourceHydrator) && variables.spec.?sources.orValue([]) != []"
        - name: wanted
          expression: >-
            variables.isMultiSource ? variables.spec.sources : [variables.spec.?sourceHydrator.optMap(hydrator, dyn({
              'repoURL': hydrator.syncSource.?repoURL.orValue(hydrator.drySource.repoURL),
              'path': hydrator.syncSource.path,
              'targetRevision': hydrator.syncSource.targetBranch
            })).or(variables.spec.?source).orValue({})]
        - name: seen
          expression: >-
            variables.isMultiSource ? variables.compared.?sources.orValue([]) : [variables.compared.?source.orValue({})]
        # In Helm's values, false and 0 are not the same as unset.
        - name: sameSources
          expression: >-
            omit(variables.wanted, variables.empty) == omit(variables.seen, variables.empty) &&
            omit(variables.wanted.map(source, source.?helm.?valuesObject.orValue({})), [dyn(null), dyn({})]) ==
            omit(variables.seen.map(source, source.?helm.?valuesObject.orValue({})), [dyn(null), dyn({})])
        # Some releases add the cluster's server or name, whichever the spec leaves out.
        - name: sameDestination
          expression: >-
            !has(variables.compared.destination) || ['server', 'name', 'namespace'].all(key,
              variables.spec.?destination[?key].orValue('') in
                [variables.compared.destination[?key].orValue('')] + (key == 'namespace' ? [] : ['']))
        - name: sameIgnored
          expression: >-
            !has(variables.compared.ignoreDifferences) || omit(variables.compared.ignoreDifferences, variables.empty) ==
              omit(variables.spec.?ignoreDifferences.orValue([]), variables.empty)
      rule: >-
        !self.?status.?sync.?comparedTo.hasValue() ||
        variables.sameSources && variables.sameDestination && variables.sameIgnored
      fieldPath: .status.sync.comparedTo
      message: the status is about an earlier spec
      messageExpression: >-
        'the status is about an earlier ' + (!variables.sameSources ? (variables.isMultiSource ? 'spec.sources' : 'spec.source')
          : !variables.sameDestination ? 'spec.destination' : 'spec.ignoreDifferences')

    - id: nothing-queued
      description: No operation or refresh is queued, and the Application has been reconciled since its last sync.
      when: *judged
      variables:
        - name: last
          expression: self.?status.?operationState.orValue({})
        - name: work
          expression: >-
            self.?operation.orValue(null) != null &&
              !(params.succeededRootOnly && variables.last.?phase.orValue('') == 'Running')
              ? 'an operation is queued or running'
            : 'argocd.argoproj.io/refresh' in self.metadata.?annotations.orValue({}) ? 'a refresh is queued'
            : has(variables.last.finishedAt) && has(self.status.reconciledAt) &&
              !variables.last.?operation.?sync.?dryRun.orValue(false) &&
              timestamp(self.status.reconciledAt) < timestamp(variables.last.finishedAt)
              ? 'the Application has not been reconciled since its last sync'
            : ''
      rule: variables.work == ''
      message: Argo CD has work queued
      messageExpression: variables.work

    - id: at-revision
      description: The root, or each Application that no other lists, is at `revision`.
      scope: set
      when: params.revision != ''
      variables:
        - name: listers
          expression: variables.all.filter(app, app.children != [])
        - name: unlisted
          expression: >-
            variables.all.filter(app, !variables.listers.exists(parent, sets.intersects(app.refs, parent.children)))
        - name: behind
          expression: >-
            (params.root == '' && variables.unlisted != [] ? variables.unlisted : variables.roots).filter(app,
              !app.revisions.exists(revision, revision == params.revision ||
                params.revision.matches('^[0-9a-f]{7,}$') && revision.startsWith(params.revision)))
      rule: variables.behind == []
      message: an Application is at another revision
      messageExpression: >-
        variables.behind.map(app, '%s is at %s, not %s'.format([
          app.name, app.revisions == [] ? 'no revision' : app.revisions.join(' and '), params.revision])).join('; ')

    - id: app-synced-once
      description: The Application's last operation has Succeeded.
      when: *judged
      rule: params.succeededRootOnly || self.?status.?operationState.?phase.orValue('') == 'Succeeded'
      fieldPath: .status.operationState.phase
      message: the last sync has not Succeeded
      messageExpression: >-
        'is %s, not Succeeded'.format([self.?status.?operationState.?phase.orValue('unset')])

    - id: root-synced-once
      description: The root exists, and its last operation has Succeeded.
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
      description: Each Application that an Application lists exists. A root that `root` names has at least one child.
      when: *judged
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
            variables.depth1 == []
      rule: variables.missing == [] && !variables.isChildlessRoot
      fieldPath: .status.resources
      message: a child Application is missing
      messageExpression: >-
        variables.missing == []
          ? 'the root lists no child Application'
          : 'lists Applications that do not exist: ' + variables.missing.join(', ')
