{{/* Short enough to take a suffix within 63 characters. */}}
{{- define "statusgate.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-statusgate" .Release.Name) (contains "statusgate" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{/* The name that the API server checks the certificate against. */}}
{{- define "statusgate.dnsName" -}}
{{ include "statusgate.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* One Secret for each mode, so that a change of mode never meets a Secret of another owner or type. */}}
{{- define "statusgate.secretName" -}}
{{ include "statusgate.fullname" . }}-{{ get (dict "self-managed" "certs" "cert-manager" "tls" "openshift" "serving") .Values.certificates.mode }}
{{- end }}

{{- define "statusgate.selectorLabels" -}}
app.kubernetes.io/name: statusgate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "statusgate.labels" -}}
{{ include "statusgate.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | quote }}
{{- end }}

{{/* The metadata of a namespaced object. Takes (list $ "-suffix"). Labels come last, so that more can follow. */}}
{{- define "statusgate.metadata" -}}
{{- $root := first . -}}
name: {{ include "statusgate.fullname" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "statusgate.labels" $root | nindent 2 }}
{{- end }}
