{{- if hasPrefix "system-" (.Values.priorityClassName | default "") }}
{{- /* Some clusters, such as GKE, admit a pod of a system priority only where a quota covers it. This one limits nothing. */}}
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "statusgate.metadata" (list . "-priority") | nindent 2 }}
spec:
  hard:
    pods: 1G
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ .Values.priorityClassName | quote }}]}
{{- end }}
