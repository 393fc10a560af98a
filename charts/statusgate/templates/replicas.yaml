{{- /* What the replicas share. They fill these in, and the chart makes them so that they go with the release. */}}
{{- $name := include "statusgate.fullname" . }}
{{- if not (.Values.monitor).enabled }}
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  {{- include "statusgate.metadata" (list . "-monitor") | nindent 2 }}
---
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "statusgate.metadata" (list . "-last-good") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "statusgate.metadata" (list . "-replicas") | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}-monitor]
    verbs: [get, create, update, patch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-last-good]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "statusgate.metadata" (list . "-replicas") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}-replicas
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
