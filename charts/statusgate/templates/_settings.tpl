{{/* Not empty unless the given values say `enabled: false`. With --reuse-values, those of an older chart lack the key. */}}
{{- define "statusgate.isOn" -}}
{{- if dig "enabled" true (. | default dict) }}true{{ end -}}
{{- end }}

{{/* How many nodes the cluster has. It is empty where Helm does not ask the cluster, as in `helm template`. */}}
{{- define "statusgate.nodeCount" -}}
{{- with lookup "v1" "Node" "" "" }}{{ len (.items | default list) }}{{ end -}}
{{- end }}
