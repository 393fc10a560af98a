{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicaCount) 1) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "statusgate.metadata" (list . "") | nindent 2 }}
spec:
  maxUnavailable: 1
  # A broken webhook must not hold up the drain of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "statusgate.selectorLabels" . | nindent 6 }}
{{- end }}
