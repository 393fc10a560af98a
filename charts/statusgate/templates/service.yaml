apiVersion: v1
kind: Service
metadata:
  {{- include "statusgate.metadata" (list . "") | nindent 2 }}
  {{- if eq .Values.certificates.mode "openshift" }}
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: {{ include "statusgate.secretName" . }}
  {{- end }}
spec:
  selector:
    {{- include "statusgate.selectorLabels" . | nindent 4 }}
  ports:
    - name: https
      port: {{ .Values.service.port }}
      targetPort: https
