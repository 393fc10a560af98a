- id: statusgate-lint
  name: statusgate lint
  description: Check CRDs, status policies and Argo CD manifests
  language: node
  entry: statusgate lint --allow-empty
  files: \.(ya?ml|json)$
  # A chart's templates are not YAML until they are rendered.
  exclude: (^|/)templates/
  # Files that are linted together are checked against one another.
  require_serial: true
