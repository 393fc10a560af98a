apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "statusgate.metadata" (list . "-policies") | nindent 2 }}
    statusgate.dev/policy-files: {{ include "statusgate.fullname" . }}
data:
  {{- toYaml (include "statusgate.policies" . | fromJson).files | nindent 2 }}
{{- with .Values.clientAuth.ca }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "statusgate.metadata" (list $ "-client-ca") | nindent 2 }}
data:
  ca.crt: {{ quote . }}
{{- end }}
