{{- if .Values.prometheusRule.enabled }}
{{- $ours := printf "namespace=%q, service=%q" .Release.Namespace (include "statusgate.fullname" .) }}
{{- /* The entries that guard writes, and not those for statusgate's own objects. */}}
{{- $guards := `name=~"validate.statusgate.dev|.+[.]generated.statusgate.dev", name!~"policies[.].+"` }}
{{- $failedOpen := printf "apiserver_admission_webhook_fail_open_count{%s}" $guards }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "statusgate.metadata" (list . "") | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: statusgate
      rules:
        - alert: StatusgateDown
          expr: absent(up{ {{- $ours -}} } == 1)
          for: 5m
          labels: {severity: {{ ternary "critical" "warning" (eq .Values.failurePolicy "Fail") }}}
          annotations:
            summary: No statusgate replica answers, so guarded writes {{ ternary "fail" "pass unchecked" (eq .Values.failurePolicy "Fail") }}.
        - alert: StatusgateNotEnforcing
          expr: max by (namespace) (statusgate_webhook_registered{ {{- $ours -}} }) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The webhook configuration is missing, empty or out of date, so guarded writes pass unchecked.
        - alert: StatusgateUnreachable
          expr: >-
            min by (namespace) (min_over_time(statusgate_enforcing{ {{- $ours -}} }[1m])) == 0
            unless max by (namespace) (statusgate_webhook_registered{ {{- $ours -}} }) == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: The canary is not refused, so the API server may not reach statusgate, and guarded writes {{ ternary "fail" "pass unchecked" (eq .Values.failurePolicy "Fail") }}.
        {{- /* The server starts this series at its first failure, which increase() does not see. */}}
        - alert: StatusgateFailedOpen
          expr: >-
            sum by (name) (
              increase({{ $failedOpen }}[10m]) > 0
              or ({{ $failedOpen }} > 0 unless last_over_time({{ $failedOpen }}[1h] offset 10m))
              and on (job, instance) up offset 10m == 1
            )
          labels: {severity: warning, namespace: {{ .Release.Namespace | quote }}}
          annotations:
            summary: {{ "The API server could not call {{ $labels.name }}, and let writes pass unchecked." | quote }}
        - alert: StatusgatePolicyNotReady
          expr: min by (namespace, kind, policy) (statusgate_policy_ready{ {{- $ours -}} }) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ "The {{ $labels.kind }} {{ $labels.policy }} is not ready. Its status says why." | quote }}
        - alert: StatusgatePolicyMismatch
          expr: max by (namespace, policy) (statusgate_policy_file_mismatches{ {{- $ours -}} }) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ "The policy {{ $labels.policy }} does not fit the server's schemas, so it may let forbidden writes pass. The log says why." | quote }}
        - alert: StatusgateDenying
          expr: sum by (namespace, policy, rule) (increase(statusgate_decisions_total{ {{- $ours }}, action="deny"}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "{{ $labels.policy }}/{{ $labels.rule }} keeps denying writes, so a controller may be stuck." | quote }}
        - alert: StatusgateNotJudging
          expr: sum by (namespace, action, cause) (increase(statusgate_unjudged_total{ {{- $ours -}} }[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "Rules with the action {{ $labels.action }} keep going unjudged. The cause is {{ $labels.cause }}." | quote }}
        - alert: StatusgateExemptionUsed
          expr: sum by (namespace, policy, exemption) (increase(statusgate_exemptions_total{ {{- $ours -}} }[1h])) > 0
          labels: {severity: info}
          annotations:
            summary: {{ "A write used the exemption {{ $labels.policy }}/{{ $labels.exemption }}." | quote }}
        - alert: StatusgateExemptionExpiring
          expr: 0 < min by (namespace, policy, exemption) (statusgate_exemption_expiry_timestamp_seconds{ {{- $ours -}} }) - time() < 86400
          labels: {severity: warning}
          annotations:
            summary: {{ "The exemption {{ $labels.policy }}/{{ $labels.exemption }} lapses in {{ $value | humanizeDuration }}." | quote }}
        - alert: StatusgateErrors
          expr: sum by (namespace, cause) (increase(statusgate_errors_total{ {{- $ours -}} }[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "statusgate keeps meeting errors of the kind {{ $labels.cause }}." | quote }}
        - alert: StatusgateReloadFailed
          expr: statusgate_last_reload_successful{ {{- $ours -}} } == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ "{{ $labels.pod }} refused a change to its {{ $labels.source }}, and would lack it after a restart." | quote }}
        - alert: StatusgateContextStale
          expr: statusgate_context_staleness_seconds{ {{- $ours -}} } > 300 unless statusgate_context_served{ {{- $ours -}} } == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ "{{ $labels.pod }} cannot watch {{ $labels.source }}." | quote }}
        - alert: StatusgateCertificateExpiring
          expr: statusgate_certificate_expiry_timestamp_seconds{ {{- $ours -}} } - time() < 7 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "{{ $labels.pod }} has no certificate that is good for another week." | quote }}
        {{- /* The gauges are absent while the Lease changes hands, which must not resolve the alert. A leader of 0.1.0 has only the second. */}}
        - alert: StatusgateViolations
          expr: >-
            max by (namespace, policy, rule, action, kind, object_namespace) (max_over_time(statusgate_violating_objects{ {{- $ours }}, action!="audit"}[3m])) > 0
            or on (namespace, policy, rule, action)
            max by (namespace, policy, rule, action) (max_over_time(statusgate_violations{ {{- $ours }}, action!="audit"}[3m])) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ "{{ $labels.policy }}/{{ $labels.rule }} is broken by {{ $value }} of the stored objects{{ with $labels.kind }} of the kind {{ . }}{{ end }}{{ with $labels.object_namespace }} in the namespace {{ . }}{{ end }}." | quote }}
        - alert: StatusgateMonitorDown
          expr: max by (namespace) (statusgate_monitor_leader{ {{- $ours -}} }) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: No replica runs the monitor, so its reports are out of date.
        - alert: StatusgateMonitorStale
          expr: max by (namespace, kind) (statusgate_monitor_up{ {{- $ours -}} }) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: {{ "The monitor cannot follow {{ $labels.kind }}, so its reports on that kind are out of date." | quote }}
{{- end }}
