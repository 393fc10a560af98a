{{- /*
Reports and policy objects outlive the release, and the pods lose their permissions too soon to see to them. So a Job
does, once the webhook is gone. Helm would wait for it in vain where there is no node.
*/}}
{{- if and (include "statusgate.isOn" .Values.cleanUp) (ne (include "statusgate.nodeCount" .) "0") }}
{{- $name := printf "%s-clean-up" (include "statusgate.fullname" .) }}
{{- $clusterPolicies := (.Values.clusterPolicies).enabled }}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- $metadata := dict "name" $name "labels" (include "statusgate.labels" . | fromYaml) "annotations" $hook }}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- toYaml $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  - apiGroups: [openreports.io]
    resources: [reports, clusterreports]
    verbs: [list, deletecollection]
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports, clusterpolicyreports]
    verbs: [list, deletecollection]
  {{- if $clusterPolicies }}
  - apiGroups: [statusgate.dev]
    resources: [statuspolicies, statuspolicyoverrides]
    verbs: [list]
  - apiGroups: [statusgate.dev]
    resources: [statuspolicies/status, statuspolicyoverrides/status]
    verbs: [patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
---
{{- $_ := set $hook "helm.sh/hook-weight" "1" }}
apiVersion: batch/v1
kind: Job
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- toYaml $metadata | nindent 2 }}
spec:
  backoffLimit: 3
  # Helm gives up after five minutes.
  activeDeadlineSeconds: 240
  template:
    metadata:
      labels:
        {{- merge (dict "app.kubernetes.io/name" "statusgate") (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: clean-up
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - serve
            - --clean-up
            - --monitor={{ .Release.Namespace }}/{{ include "statusgate.fullname" . }}-monitor
            {{- if $clusterPolicies }}
            - --cluster-policies
            {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
