{{- $name := include "statusgate.fullname" . }}
{{- $policies := (include "statusgate.policies" . | fromJson).policies }}
{{- $conditions := list }}
{{- $triggered := false }}
{{- range $policies }}
{{- $conditions = append $conditions (include "statusgate.policyCondition" .) }}
{{- if .triggers }}{{ $triggered = true }}{{ end }}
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
  - name: validate.statusgate.dev
    admissionReviewVersions: [v1]
    # There is no caBundle: in every mode it is injected, and one here would be drift.
    clientConfig:
      service:
        namespace: {{ .Release.Namespace | quote }}
        name: {{ $name }}
        port: {{ .Values.service.port }}
        path: /validate
    failurePolicy: {{ .Values.failurePolicy }}
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: {{ .Values.timeoutSeconds }}
    rules:
      {{- range $policies }}
      {{- range .match }}
      {{- $subresource := dig "subresource" "status" . }}
      - apiGroups: [{{ .group | default "" | quote }}]
        apiVersions: [{{ .version | default "*" | quote }}]
        resources: [{{ list .resource $subresource | compact | join "/" | quote }}]
        operations: {{ ternary "[CREATE, UPDATE]" "[UPDATE]" (empty $subresource) }}
      {{- end }}
      {{- end }}
    {{- if $triggered }}
    matchConditions:
      - name: triggers
        expression: {{ join " || " $conditions | toRawJson }}
    {{- end }}
