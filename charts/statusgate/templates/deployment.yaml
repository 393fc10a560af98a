{{- $name := include "statusgate.fullname" . }}
{{- $selfManaged := eq .Values.certificates.mode "self-managed" }}
{{- $clusterPolicies := (.Values.clusterPolicies).enabled }}
{{- if and .Values.clientAuth.commonNames (not .Values.clientAuth.ca) }}
{{- fail "clientAuth.commonNames needs clientAuth.ca" }}
{{- end }}
{{- /*
With the webhook switched off, no pod is asked about changed policy files. So new pods have to load them, and the
rollout stalls if they cannot. Later upgrades keep its id, so that they need no new pod.
*/}}
{{- $rollout := dig "metadata" "annotations" "statusgate.dev/rollout" "" (lookup "apps/v1" "Deployment" .Release.Namespace $name) }}
{{- with (lookup "v1" "ConfigMap" .Release.Namespace (printf "%s-policies" $name)).data }}
{{- $isOn := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" $name }}
{{- if not (or $isOn (deepEqual . (include "statusgate.policies" $ | fromJson).files)) }}
{{- $rollout = toString $.Release.Revision }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "statusgate.metadata" (list . "") | nindent 2 }}
  {{- with $rollout }}
  annotations:
    statusgate.dev/rollout: {{ quote . }}
  {{- end }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "statusgate.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "statusgate.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 20 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "statusgate.selectorLabels" . | nindent 14 }}
        {{- end }}
      containers:
        - name: statusgate
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - serve
            - --port={{ .Values.containerPort }}
            {{- if (include "statusgate.policies" . | fromJson).policies }}
            - --policy=/etc/statusgate/policies
            - --last-good={{ .Release.Namespace }}/{{ $name }}-last-good
            {{- with $rollout }}
            - --rollout={{ . }}
            {{- end }}
            {{- end }}
            {{- if $clusterPolicies }}
            - --cluster-policies
            {{- end }}
            {{- if $selfManaged }}
            - --cert-secret={{ .Release.Namespace }}/{{ include "statusgate.secretName" . }}
            - --cert-name={{ include "statusgate.dnsName" . }}
            - --webhook-configuration={{ $name }}
            - --ca-overlap={{ .Values.certificates.selfManaged.caOverlap }}
            {{- else }}
            - --cert-dir=/etc/statusgate/certs
            - --{{ if $clusterPolicies }}webhook{{ else }}watch{{ end }}-configuration={{ $name }}
            {{- end }}
            {{- if .Values.clientAuth.ca }}
            - --client-ca=/etc/statusgate/client-ca/ca.crt
            {{- end }}
            {{- range .Values.clientAuth.commonNames }}
            - {{ printf "--client-name=%s" . | quote }}
            {{- end }}
            - --lease={{ .Release.Namespace }}/{{ $name }}-monitor
            {{- if (.Values.monitor).enabled }}
            - --monitor={{ .Release.Namespace }}/{{ $name }}-monitor
            - --scan-interval={{ .Values.monitor.scanInterval | default "5m" }}
            {{- end }}
            {{- if include "statusgate.isOn" .Values.canary }}
            - --canary={{ .Release.Namespace }}/{{ $name }}-canary
            {{- end }}
            {{- if not .Values.events.enabled }}
            - --no-events
            {{- end }}
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
            - --log-level={{ .Values.logLevel }}
          ports:
            - name: https
              containerPort: {{ .Values.containerPort }}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: policies, mountPath: /etc/statusgate/policies, readOnly: true}
            {{- if not $selfManaged }}
            - {name: certs, mountPath: /etc/statusgate/certs, readOnly: true}
            {{- end }}
            {{- if .Values.clientAuth.ca }}
            - {name: client-ca, mountPath: /etc/statusgate/client-ca, readOnly: true}
            {{- end }}
      volumes:
        - name: policies
          configMap:
            name: {{ $name }}-policies
        {{- if not $selfManaged }}
        - name: certs
          secret:
            secretName: {{ include "statusgate.secretName" . }}
        {{- end }}
        {{- if .Values.clientAuth.ca }}
        - name: client-ca
          configMap:
            name: {{ $name }}-client-ca
        {{- end }}
