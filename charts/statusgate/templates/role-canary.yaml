{{- if include "statusgate.isOn" .Values.canary }}
{{- $name := include "statusgate.fullname" . }}
{{- /* The canary is a dry run, so this ConfigMap is never stored. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "statusgate.metadata" (list . "-canary") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-canary]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "statusgate.metadata" (list . "-canary") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}-canary
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
