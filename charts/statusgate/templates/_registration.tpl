{{/*
Which writes the webhook is sent. This follows src/policy/registration step by step, and a property test holds the two
equal. A guard is a match with its policy's triggers. A target is {group, resource, version, guards, except}.
*/}}

{{- define "statusgate.builtInGroups" -}}
["","apps","autoscaling","batch","policy","admissionregistration.k8s.io","apiextensions.k8s.io","apiregistration.k8s.io","authentication.k8s.io","authorization.k8s.io","certificates.k8s.io","coordination.k8s.io","discovery.k8s.io","events.k8s.io","flowcontrol.apiserver.k8s.io","networking.k8s.io","node.k8s.io","rbac.authorization.k8s.io","resource.k8s.io","scheduling.k8s.io","storage.k8s.io"]
{{- end }}

{{/* The targets of a list of policies, as JSON. */}}
{{- define "statusgate.targets" -}}
{{- $keys := list -}}
{{- $byKey := dict -}}
{{- range $policy := . -}}
{{- range ternary .match list .judgesWrites -}}
  {{- $paths := list -}}
  {{- range $policy.triggers -}}
    {{- $fields := list -}}
    {{- range regexFindAll `\['[^']*'\]|\["[^"]*"\]|[^\s.\[\]]+` . -1 -}}
      {{- $fields = append $fields (ternary (regexReplaceAll `^..(.*)..$` . "${1}") . (hasPrefix "[" .)) -}}
    {{- end -}}
    {{- $paths = append $paths $fields -}}
  {{- end -}}
  {{- $guard := pick . "resource" "namespaceSelector" "objectSelector" -}}
  {{- $_ := set $guard "group" (.group | default "") -}}
  {{- $_ := set $guard "version" (.version | default "*") -}}
  {{- $_ := set $guard "subresource" (dig "subresource" "status" .) -}}
  {{- $_ := set $guard "triggers" $paths -}}
  {{- $key := printf "%s/%s" $guard.group .resource -}}
  {{- if not (hasKey $byKey $key) }}{{ $keys = append $keys $key }}{{ end -}}
  {{- $_ := set $byKey $key (append (get $byKey $key | default list) $guard) -}}
{{- end -}}
{{- end -}}
{{- $targets := list -}}
{{- range $keys -}}
  {{- $all := get $byKey . -}}
  {{- $versions := list -}}
  {{- range $all }}{{ $versions = append $versions .version | uniq }}{{ end -}}
  {{- range $version := $versions -}}
    {{- $guards := list -}}
    {{- range $all }}{{ if eq .version $version "*" }}{{ $guards = append $guards . }}{{ end }}{{ end -}}
    {{- $except := ternary (without $versions "*") list (eq $version "*") -}}
    {{- $targets = append $targets (dict "group" (first $all).group "resource" (first $all).resource "version" $version "guards" $guards "except" $except) -}}
  {{- end -}}
{{- end -}}
{{- toJson $targets -}}
{{- end }}

{{/* Which writes to a target's main resource may carry a status. */}}
{{- define "statusgate.statusThroughMain" -}}
{{- if eq .group "*" }}unless-built-in
{{- else if not (has .group (include "statusgate.builtInGroups" . | fromJsonArray)) }}any
{{- else if and (eq .group "") (eq .resource "nodes" "*") }}node-create
{{- else }}none
{{- end -}}
{{- end }}

{{/* Not empty if the status of some kind in a target is also written through /approval. */}}
{{- define "statusgate.hasApproval" -}}
{{- if and (eq .group "certificates.k8s.io" "*") (eq .resource "certificatesigningrequests" "*") }}true{{ end -}}
{{- end }}

{{/* The admission rules of a target, as JSON. */}}
{{- define "statusgate.rules" -}}
{{- $subresources := list -}}
{{- range .guards }}{{ $subresources = append $subresources .subresource }}{{ end -}}
{{- $main := ternary "any" (include "statusgate.statusThroughMain" .) (has "" $subresources) -}}
{{- $wanted := list -}}
{{- if has "status" $subresources }}{{ $wanted = append $wanted (list (printf "%s/status" .resource) "UPDATE") }}{{ end -}}
{{- if and $wanted (include "statusgate.hasApproval" .) }}{{ $wanted = append $wanted (list "certificatesigningrequests/approval" "UPDATE") }}{{ end -}}
{{- if eq $main "node-create" }}{{ $wanted = append $wanted (list "nodes" "CREATE") -}}
{{- else if ne $main "none" }}{{ $wanted = append $wanted (list .resource "CREATE" "UPDATE") -}}
{{- end -}}
{{- $rules := list -}}
{{- range $wanted -}}
  {{- $rules = append $rules (dict "apiGroups" (list $.group) "apiVersions" (list $.version) "resources" (list (first .)) "operations" (rest .)) -}}
{{- end -}}
{{- toJson $rules -}}
{{- end }}

{{/* What the selectors of all of a target's guards require, as JSON. */}}
{{- define "statusgate.selectors" -}}
{{- $selectors := dict -}}
{{- range $key := list "namespaceSelector" "objectSelector" -}}
  {{- $first := get (first $.guards) $key | default dict -}}
  {{- $labels := deepCopy ($first.matchLabels | default dict) -}}
  {{- $expressions := $first.matchExpressions | default list -}}
  {{- range rest $.guards -}}
    {{- $other := get . $key | default dict -}}
    {{- range $label, $value := $labels -}}
      {{- if not (deepEqual $value (dig "matchLabels" $label false $other)) }}{{ $labels = omit $labels $label }}{{ end -}}
    {{- end -}}
    {{- range $expressions -}}
      {{- if not (has . ($other.matchExpressions | default list)) }}{{ $expressions = without $expressions . }}{{ end -}}
    {{- end -}}
  {{- end -}}
  {{- $common := dict -}}
  {{- with $labels }}{{ $_ := set $common "matchLabels" . }}{{ end -}}
  {{- with $expressions }}{{ $_ := set $common "matchExpressions" . }}{{ end -}}
  {{- with $common }}{{ $_ := set $selectors $key . }}{{ end -}}
{{- end -}}
{{- toJson $selectors -}}
{{- end }}

{{/* CEL for the optional value at a path. Takes (list root fields). */}}
{{- define "statusgate.lookup" -}}
{{- $start := printf "%s[?%s]" (first .) (last . | first | toRawJson) -}}
{{- with last . | rest -}}
[{{ $start }}]{{ range . }}.map(v, v.optMap(v, type(v) == list ? dyn({}) : v)[?{{ toRawJson . }}]){{ end }}[0]
{{- else }}{{ $start }}
{{- end -}}
{{- end }}

{{/* CEL that is true when any of a list of paths changes. */}}
{{- define "statusgate.anyChanged" -}}
{{- $changes := list -}}
{{- range . -}}
  {{- $changes = append $changes (printf "%s != %s" (include "statusgate.lookup" (list "object" .)) (include "statusgate.lookup" (list "oldObject" .))) -}}
{{- end -}}
{{- uniq $changes | join " || " -}}
{{- end }}

{{/* CEL that is true when any of a list of paths changes between an int and the double that CEL takes it to equal. */}}
{{- define "statusgate.anyRounded" -}}
{{- $values := list -}}
{{- range . }}{{ $values = append $values (printf "dyn(%s.orValue(0))" (include "statusgate.lookup" (list "o" .))) }}{{ end -}}
[[object, oldObject].map(o, [{{ uniq $values | join ", " }}]).map(v, "%s".format([v]))].exists(t, t[0] != t[1] && t.exists(s, s.matches("[0-9]{16}[.]")))
{{- end }}

{{/* CEL that is true for the writes to a target that are judged. Takes (list target comparison withTriggers). */}}
{{- define "statusgate.clause" -}}
{{- $target := first . -}}
{{- $comparison := index . 1 -}}
{{- $withTriggers := last . -}}
{{- $subresource := `request.?subResource.orValue("")` -}}
{{- $routes := list -}}
{{- $guarded := list -}}
{{- range $route := list "status" "" -}}
  {{- $paths := list -}}
  {{- $always := false -}}
  {{- range $target.guards -}}
  {{- if eq .subresource $route -}}
    {{- $triggers := ternary .triggers list $withTriggers -}}
    {{- $paths = concat $paths $triggers -}}
    {{- $always = or $always (empty $triggers) -}}
    {{- $within := list -}}
    {{- range $triggers }}{{ if eq (first .) "status" }}{{ $within = append $within . }}{{ end }}{{ end -}}
    {{- if $route }}{{ $guarded = concat $guarded ($within | default (list (list "status"))) }}{{ end -}}
  {{- end -}}
  {{- end -}}
  {{- $isRoute := printf "%s == %q" $subresource $route -}}
  {{- if and $route (include "statusgate.hasApproval" $target) }}{{ $isRoute = printf `%s in ["status","approval"]` $subresource }}{{ end -}}
  {{- if $always -}}
    {{- $routes = append $routes $isRoute -}}
  {{- else if $paths -}}
    {{- $create := ternary "oldObject == null || " "" (empty $route) -}}
    {{- $routes = append $routes (printf "%s && (%s%s)" $isRoute $create (include $comparison $paths)) -}}
  {{- end -}}
{{- end -}}
{{- $main := include "statusgate.statusThroughMain" $target -}}
{{- if and $guarded (ne $main "none") -}}
  {{- $node := `request.resource.group == "" && request.resource.resource == "nodes" && oldObject == null` -}}
  {{- $custom := printf "(!(request.resource.group in %s) || %s)" (include "statusgate.builtInGroups" .) $node -}}
  {{- $changed := printf "(%s)" (include $comparison $guarded) -}}
  {{- $tests := list (printf `%s == ""` $subresource) (get (dict "node-create" $node "unless-built-in" $custom) $main) $changed -}}
  {{- $routes = append $routes (compact $tests | join " && ") -}}
{{- end -}}
{{- $tests := list -}}
{{- range $field, $value := pick $target "group" "resource" -}}
  {{- if ne $value "*" }}{{ $tests = append $tests (printf "request.resource.%s == %s" $field (toRawJson $value)) }}{{ end -}}
{{- end -}}
{{- range $target.except }}{{ $tests = append $tests (printf "request.resource.version != %s" (toRawJson .)) }}{{ end -}}
{{- append $tests (printf "(%s)" (join " || " $routes)) | join " && " -}}
{{- end }}

{{/* The rules and conditions of one entry, as JSON. Takes (list targets namespace). */}}
{{- define "statusgate.entry" -}}
{{- $rules := list -}}
{{- $whole := list -}}
{{- $brief := list -}}
{{- $workloadGroups := list "" "apps" "discovery.k8s.io" -}}
{{- $reachesWorkload := false -}}
{{- range first . -}}
  {{- $rules = concat $rules (include "statusgate.rules" . | fromJsonArray) -}}
  {{- $reachesWorkload = or $reachesWorkload (eq .group "*") (has .group $workloadGroups) -}}
{{- end -}}
{{- $builtIn := include "statusgate.builtInGroups" . | fromJsonArray -}}
{{- range $comparison := list "statusgate.anyChanged" "statusgate.anyRounded" -}}
{{- range first $ -}}
  {{- if or (eq $comparison "statusgate.anyChanged") (not (has .group $builtIn)) -}}
    {{- $whole = append $whole (include "statusgate.clause" (list . $comparison true)) -}}
    {{- $brief = append $brief (include "statusgate.clause" (list . $comparison false)) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
{{- $clauses := ternary $brief $whole (gt (len (join " || " $whole)) 90000) -}}
{{- $conditions := list (dict "name" "triggers" "expression" (join " || " $clauses)) -}}
{{- if $reachesWorkload -}}
  {{- $tests := list
    (printf `object[?"metadata"][?"namespace"].orValue("") != %s` (toRawJson (last .)))
    `object[?"metadata"][?"labels"][?"app.kubernetes.io/name"].orValue("") != "statusgate"`
    (printf "!(request.resource.group in %s)" (toRawJson $workloadGroups)) -}}
  {{- $conditions = append $conditions (dict "name" "not-statusgate" "expression" (join " || " $tests)) -}}
{{- end -}}
{{- toJson (dict "rules" $rules "matchConditions" $conditions) -}}
{{- end }}

{{/* For each entry of the configuration, the fields that say which writes it is sent, as JSON. The first has no name. */}}
{{- define "statusgate.registrations" -}}
{{- $keys := list -}}
{{- $alike := dict -}}
{{- range include "statusgate.targets" (include "statusgate.policies" . | fromJson).policies | fromJsonArray -}}
  {{- $key := set (include "statusgate.selectors" . | fromJson) "version" .version | toRawJson -}}
  {{- if not (hasKey $alike $key) }}{{ $keys = append $keys $key }}{{ end -}}
  {{- $_ := set $alike $key (append (get $alike $key | default list) .) -}}
{{- end -}}
{{- $entries := list -}}
{{- range $key := $keys -}}
{{- range $index, $targets := chunk 32 (get $alike $key) -}}
  {{- $entry := include "statusgate.entry" (list $targets $.Release.Namespace) | fromJson -}}
  {{- range $field, $selector := omit (fromJson $key) "version" }}{{ $_ := set $entry $field $selector }}{{ end -}}
  {{- if $entries }}{{ $_ := set $entry "name" (printf "%s-%d.generated.statusgate.dev" (sha256sum $key | trunc 8) $index) }}{{ end -}}
  {{- $entries = append $entries $entry -}}
{{- end -}}
{{- end -}}
{{- toJson ($entries | default (list (dict "rules" list))) -}}
{{- end }}
