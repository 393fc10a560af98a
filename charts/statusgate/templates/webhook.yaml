{{- $name := include "statusgate.fullname" . }}
{{- $entries := include "statusgate.registrations" . | fromJsonArray }}
{{- /*
The replicas of 0.1.0 rewrite the entries, and Helm 4 refuses to change what they wrote. So the upgrade from those
repeats the first entry as it is, and the new leader then puts back the entries that the chart would have rendered.
*/}}
{{- $stored := (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" $name).webhooks }}
{{- range $stored }}
{{- if eq .name "policies.generated.statusgate.dev" }}
{{- $entries = list dict }}
{{- range $key, $value := pick (first $stored) "rules" "matchConditions" "namespaceSelector" "objectSelector" }}
{{- if $value }}{{ $_ := set (first $entries) $key $value }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- if include "statusgate.isOn" .Values.canary }}
{{- /* This entry gets nothing but the replicas' dry runs. */}}
{{- $canary := dict "name" "canary.statusgate.dev" "failurePolicy" "Ignore" }}
{{- $_ := set $canary "objectSelector" (dict "matchLabels" (dict "statusgate.dev/canary" (printf "%s-canary" $name))) }}
{{- $_ := set $canary "rules" (list (dict "apiGroups" (list "") "apiVersions" (list "v1") "resources" (list "configmaps") "operations" (list "CREATE" "UPDATE"))) }}
{{- $entries = append $entries $canary }}
{{- end }}
{{- /* The last entry has the running pods refuse policy files that would not load. With no pod to ask, it lets them pass. */}}
{{- $files := dict "name" "policy-files.statusgate.dev" "failurePolicy" "Ignore" "timeoutSeconds" 15 }}
{{- $_ := set $files "objectSelector" (dict "matchLabels" (dict "statusgate.dev/policy-files" $name)) }}
{{- $_ := set $files "rules" (list (dict "apiGroups" (list "") "apiVersions" (list "v1") "resources" (list "configmaps") "operations" (list "CREATE" "UPDATE"))) }}
{{- $_ := set $files "matchConditions" (list (dict "name" "own-namespace" "expression" (printf "request.namespace == %q" .Release.Namespace))) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "statusgate.labels" . | nindent 4 }}
  annotations:
    # The pods follow this at once, so that no write meets a replica that knows nothing of an entry.
    statusgate.dev/cluster-policies: {{ (.Values.clusterPolicies).enabled | default false | quote }}
    {{- if eq .Values.certificates.mode "cert-manager" }}
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
    {{- else if eq .Values.certificates.mode "openshift" }}
    service.beta.openshift.io/inject-cabundle: "true"
    {{- end }}
webhooks:
  {{- range append $entries $files }}
  - name: {{ .name | default "validate.statusgate.dev" }}
    admissionReviewVersions: [v1]
    # There is no caBundle: in every mode it is injected, and one here would be drift.
    clientConfig:
      service:
        namespace: {{ $.Release.Namespace | quote }}
        name: {{ $name }}
        port: {{ $.Values.service.port }}
        path: /validate
    failurePolicy: {{ .failurePolicy | default $.Values.failurePolicy }}
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: {{ .timeoutSeconds | default $.Values.timeoutSeconds }}
    {{- with omit . "name" "failurePolicy" "timeoutSeconds" }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
