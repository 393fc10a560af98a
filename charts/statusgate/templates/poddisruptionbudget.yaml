{{- /* On a single node an evicted pod has nowhere to go, so a budget would hold up the drain for ever. */}}
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicaCount) 1) (ne (include "statusgate.nodeCount" .) "1") }}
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
