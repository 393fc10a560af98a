{{/*
The one reading of the policies in the values, as JSON:
  files:    the ConfigMap's entries
  policies: a list of {name, match, triggers, context, judgesWrites}, from which the webhook's rules and the RBAC follow
*/}}
{{- define "statusgate.policies" -}}
{{- $files := dict -}}
{{- $specs := dict -}}
{{- $names := list -}}
{{- $disabled := list -}}

{{- range $name, $settings := .Values.builtinPolicies -}}
{{- if dig "enabled" true $settings -}}
  {{- $text := $.Files.Get (printf "policies/%s.yaml" $name) -}}
  {{- if not $text -}}
    {{- $known := list -}}
    {{- range $path, $_ := $.Files.Glob "policies/*.yaml" }}{{ $known = append $known (base $path | trimSuffix ".yaml") }}{{ end -}}
    {{- fail (printf "builtinPolicies.%s: there is no such policy; there are %s" $name (join ", " $known)) -}}
  {{- end -}}
  {{- $spec := (fromYaml $text).spec -}}
  {{- include "statusgate.checkSettings" (list (printf "builtinPolicies.%s" $name) $spec $settings) -}}
  {{- $_ := set $files (printf "builtin-%s.yaml" $name) $text -}}
  {{- with omit $settings "enabled" -}}
    {{- $override := dict "apiVersion" "statusgate.dev/v1" "kind" "StatusPolicyOverride" "metadata" (dict "name" $name) "spec" (set . "policy" $name) -}}
    {{- $_ := set $files (printf "override-%s.yaml" $name) (toYaml $override) -}}
  {{- end -}}
  {{- $_ := set $specs $name (set $spec "match" ($settings.match | default $spec.match)) -}}
  {{- $names = append $names $name -}}
{{- else -}}
  {{- $disabled = append $disabled $name -}}
{{- end -}}
{{- end -}}

{{- range $key, $given := .Values.customPolicies -}}
{{- if or (kindIs "string" $given) (dig "enabled" true $given) -}}
  {{- $text := $given -}}
  {{- if not (kindIs "string" $given) -}}
    {{- $text = toYaml (dict "apiVersion" "statusgate.dev/v1" "kind" "StatusPolicy" "metadata" (dict "name" $key) "spec" (omit $given "enabled")) -}}
  {{- end -}}
  {{- $_ := set $files (printf "custom-%s.yaml" $key) $text -}}
  {{- range regexSplit "(?m)^---" $text -1 -}}
  {{- with fromYaml . -}}
    {{- if .Error }}{{ fail (printf "customPolicies.%s: %s" $key .Error) }}{{ end -}}
    {{- $name := dig "metadata" "name" "" . -}}
    {{- if or (ne (toString .kind) "StatusPolicy") (not $name) (not .spec) -}}
      {{- fail (printf "customPolicies.%s: each document must be a StatusPolicy with a name and a spec" $key) -}}
    {{- end -}}
    {{- if hasKey $specs $name }}{{ fail (printf "customPolicies.%s: there is already a policy named %s" $key $name) }}{{ end -}}
    {{- $_ := set $specs $name .spec -}}
    {{- $names = append $names $name -}}
  {{- end -}}
  {{- end -}}
{{- else -}}
  {{- $disabled = append $disabled $key -}}
{{- end -}}
{{- end -}}

{{- /* Files load in order of name. These come after the settings of a built-in, and the last dash puts `a` before `a-b`. */ -}}
{{- range $key, $given := .Values.overrides -}}
  {{- if hasKey $specs $given.policy -}}
    {{- $spec := get $specs $given.policy -}}
    {{- include "statusgate.checkSettings" (list (printf "overrides.%s" $key) $spec $given) -}}
    {{- if and $given.namespaceSelector (or $given.params $given.match $given.exemptions (not (or $given.action $given.actions))) -}}
      {{- fail (printf "overrides.%s: a namespaceSelector goes with action or actions, and nothing else" $key) -}}
    {{- end -}}
    {{- with $given.match }}{{ $_ := set $specs $given.policy (set (omit $spec "match") "match" .) }}{{ end -}}
    {{- $_ := set $files (printf "overrides-%s-.yaml" $key) (dict "apiVersion" "statusgate.dev/v1" "kind" "StatusPolicyOverride" "metadata" (dict "name" $key) "spec" $given | toYaml) -}}
  {{- else if not (has $given.policy $disabled) -}}
    {{- fail (printf "overrides.%s: the values have no policy named %s; there are %s" $key $given.policy (join ", " $names)) -}}
  {{- end -}}
{{- end -}}

{{- if not (or $names (.Values.clusterPolicies).enabled) -}}
  {{- fail "enable at least one policy, in builtinPolicies or customPolicies, or enable clusterPolicies" -}}
{{- end -}}
{{- $policies := list -}}
{{- range $name := $names -}}
  {{- $spec := get $specs $name -}}
  {{- if not $spec.match }}{{ fail (printf "the policy %s guards no kind: give it a match of {group, kind, resource}" $name) }}{{ end -}}
  {{- /* A built-in that also judges writes is still of use without the monitor. */ -}}
  {{- if and $spec.overTime (not ($.Values.monitor).enabled) (not (and $spec.rules (hasKey $files (printf "builtin-%s.yaml" $name)))) -}}
    {{- fail (printf "the policy %s has overTime rules, which only the monitor judges: set monitor.enabled" $name) -}}
  {{- end -}}
  {{- $policies = append $policies (merge (dict "name" $name "judgesWrites" (not (empty $spec.rules))) (pick $spec "match" "triggers" "context")) -}}
{{- end -}}
{{- toJson (dict "files" $files "policies" $policies) -}}
{{- end }}

{{/* Stops a misspelt rule or param here, rather than in a pod that cannot start. Takes (list place spec settings). */}}
{{- define "statusgate.checkSettings" -}}
{{- $place := index . 0 -}}
{{- $spec := index . 1 -}}
{{- $settings := index . 2 -}}
{{- $rules := list -}}
{{- range concat ($spec.rules | default list) ($spec.overTime | default list) }}{{ $rules = append $rules .id }}{{ end -}}
{{- $named := keys ($settings.actions | default dict) | sortAlpha -}}
{{- range $settings.exemptions }}{{ $named = concat $named .rules }}{{ end -}}
{{- range $named -}}
  {{- if not (has . $rules) -}}
    {{- fail (printf "%s: there is no rule %s; there are %s" $place . (join ", " $rules)) -}}
  {{- end -}}
{{- end -}}
{{- range $param, $_ := $settings.params -}}
  {{- if not (hasKey ($spec.params | default dict) $param) -}}
    {{- fail (printf "%s: there is no param %s" $place $param) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* The RBAC rule for one context entry, as JSON. */}}
{{- define "statusgate.contextRule" -}}
{{- $kind := lower .kind -}}
{{- $plural := printf "%ss" $kind -}}
{{- if eq $kind "endpoints" }}{{ $plural = $kind -}}
{{- else if regexMatch "(s|x|z|ch|sh)$" $kind }}{{ $plural = printf "%ses" $kind -}}
{{- else if regexMatch "[^aeiou]y$" $kind }}{{ $plural = printf "%sies" (trimSuffix "y" $kind) -}}
{{- end -}}
{{- $group := ternary (first (splitList "/" .apiVersion)) "" (contains "/" .apiVersion) -}}
{{- $rule := dict "apiGroups" (list $group) "resources" (list (.resource | default $plural)) "verbs" (list "list" "watch") -}}
{{- with .name }}{{ $_ := set $rule "resourceNames" (list .) }}{{ end -}}
{{- toJson $rule -}}
{{- end }}
