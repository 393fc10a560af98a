{{- $name := include "statusgate.fullname" . }}
{{- $entries := list dict }}
{{- if (.Values.clusterPolicies).enabled }}
{{- /* The replicas keep the entries. An upgrade repeats the first as it is, so that it neither drops nor contests it. */}}
{{- range (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" $name).webhooks }}
{{- if eq .name "validate.statusgate.dev" }}
{{- range $key, $value := pick . "rules" "matchConditions" "namespaceSelector" "objectSelector" }}
{{- if $value }}{{ $_ := set (first $entries) $key $value }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- else }}
{{- $entries = include "statusgate.registrations" . | fromJsonArray }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "statusgate.labels" . | nindent 4 }}
  {{- if eq .Values.certificates.mode "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- else if eq .Values.certificates.mode "openshift" }}
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
  {{- end }}
webhooks:
  {{- range $entries }}
  - name: {{ .name | default "validate.statusgate.dev" }}
    admissionReviewVersions: [v1]
    # There is no caBundle: in every mode it is injected, and one here would be drift.
    clientConfig:
      service:
        namespace: {{ $.Release.Namespace | quote }}
        name: {{ $name }}
        port: {{ $.Values.service.port }}
        path: /validate
    failurePolicy: {{ $.Values.failurePolicy }}
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: {{ $.Values.timeoutSeconds }}
    {{- with omit . "name" }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
