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
- id: statusgate-validate
  name: statusgate validate
  description: Check manifests against the schemas of built-in kinds and the CRDs in the repository
  language: node
  entry: statusgate validate --allow-empty
  files: \.(ya?ml|json)$
  exclude: (^|/)templates/
  # CRDs and admission policies among the files judge the others.
  require_serial: true
