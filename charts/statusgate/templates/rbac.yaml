{{- $name := include "statusgate.fullname" . }}
{{- /* Rules as JSON, by namespace; "" is the whole cluster. */}}
{{- $rules := dict "" list .Release.Namespace list }}
{{- $policies := (include "statusgate.policies" . | fromJson).policies }}
{{- range $policies }}
{{- range .context }}
{{- $namespace := .namespace | default "" }}
{{- $_ := set $rules $namespace (append (get $rules $namespace | default list) (include "statusgate.contextRule" .)) }}
{{- end }}
{{- end }}
{{- if .Values.events.enabled }}
{{- $events := dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create") }}
{{- $_ := set $rules "" (append (get $rules "") (toJson $events)) }}
{{- end }}
{{- $clusterPolicies := (.Values.clusterPolicies).enabled }}
{{- $selfManaged := eq .Values.certificates.mode "self-managed" }}
{{- $verbs := list "list" "watch" }}
{{- $writes := or $selfManaged $clusterPolicies }}
{{- /* The leader has to take its entries away after clusterPolicies is turned off. */}}
{{- range (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" $name).webhooks }}
{{- if regexMatch `^policies\.(objects\.)?generated\.` .name }}{{ $writes = true }}{{ end }}
{{- end }}
{{- if $writes }}{{ $verbs = list "get" "list" "watch" "patch" }}{{ end }}
{{- $wide := list (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "validatingwebhookconfigurations") "resourceNames" (list $name) "verbs" $verbs) }}
{{- $readsNamespaces := $clusterPolicies }}
{{- range $policies }}{{ range .match }}{{ if .namespaceSelector }}{{ $readsNamespaces = true }}{{ end }}{{ end }}{{ end }}
{{- range .Values.overrides }}{{ if .namespaceSelector }}{{ $readsNamespaces = true }}{{ end }}{{ end }}
{{- if $readsNamespaces }}
{{- $wide = append $wide (dict "apiGroups" (list "") "resources" (list "namespaces") "verbs" (list "list" "watch")) }}
{{- end }}
{{- /* A rollback to this revision may turn the objects off, and the leader must then say so in their status. */}}
{{- $wide = append $wide (dict "apiGroups" (list "statusgate.dev") "resources" (list "statuspolicies" "statuspolicyoverrides") "verbs" (ternary (list "list" "watch") (list "list") (not (empty $clusterPolicies)))) }}
{{- $wide = append $wide (dict "apiGroups" (list "statusgate.dev") "resources" (list "statuspolicies/status" "statuspolicyoverrides/status") "verbs" (list "patch")) }}
{{- range $wide }}{{ $_ := set $rules "" (append (get $rules "") (toJson .)) }}{{ end }}
{{- if $selfManaged }}
{{- /* A deleted Secret is made again by server-side apply, which is why `create` can be limited to one name. */}}
{{- $secret := dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" (list (include "statusgate.secretName" .)) "verbs" (list "get" "list" "watch" "create" "update" "patch") }}
{{- $_ := set $rules .Release.Namespace (append (get $rules .Release.Namespace) (toJson $secret)) }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "statusgate.metadata" (list . "") | nindent 2 }}
{{- range $namespace, $list := $rules }}
{{- if $list }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := dict "name" $name "labels" (include "statusgate.labels" $ | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- range uniq $list }}
  - {{ fromJson . | toYaml | indent 4 | trim }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
