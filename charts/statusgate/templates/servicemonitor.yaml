{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "statusgate.metadata" (list . "") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "statusgate.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      tlsConfig:
        serverName: {{ include "statusgate.dnsName" . }}
        ca:
          {{- if eq .Values.certificates.mode "openshift" }}
          configMap: {name: openshift-service-ca.crt, key: service-ca.crt}
          {{- else }}
          secret: {name: {{ include "statusgate.secretName" . }}, key: ca.crt}
          {{- end }}
{{- end }}
