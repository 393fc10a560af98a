{{- if (.Values.monitor).enabled }}
{{- $account := include "statusgate.fullname" . }}
{{- $name := printf "%s-monitor" $account }}
{{- /* A wildcard is granted only within one custom group. A wider one would let the pods read every Secret. */}}
{{- $builtIn := include "statusgate.builtInGroups" . | fromJsonArray }}
{{- $followed := list }}
{{- range (include "statusgate.policies" . | fromJson).policies }}
{{- range .match }}
{{- $group := .group | default "" }}
{{- if and (ne $group "*") (or (ne .resource "*") (not (has $group $builtIn))) }}
{{- $followed = append $followed (dict "apiGroups" (list $group) "resources" (list .resource) "verbs" (list "list" "watch")) }}
{{- end }}
{{- end }}
{{- end }}
{{- /* The pods fill these two in. They are here so that they go with the release. */}}
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  {{- include "statusgate.metadata" (list . "-monitor") | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "statusgate.metadata" (list . "-monitor") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "statusgate.metadata" (list . "-monitor") | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, create, update, patch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}]
    {{- /* With `create`, a monitor that is being turned off could put back what Helm has deleted, and Helm would not adopt it. */}}
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "statusgate.labels" . | nindent 4 }}
rules:
  - apiGroups: [openreports.io]
    resources: [reports, clusterreports]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports, clusterpolicyreports]
    verbs: [list, watch, create, patch, delete]
  {{- range uniq $followed }}
  - {{ toYaml . | indent 4 | trim }}
  {{- end }}
{{- range $kind := list "Role" "ClusterRole" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- if eq $kind "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- include "statusgate.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $account }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
