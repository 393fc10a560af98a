# Built-in policies, by the name of their file in this chart's policies/ folder. Each may set:
#   enabled:    false leaves it out
#   action:     deny, warn or audit, for all of its rules
#   actions:    the action of single rules, such as {single-target: warn}
#   params:     values for its params
#   match:      the kinds it guards, in place of its own: [{group, kind, resource}]
#   exemptions: more exemptions, each {id, rules, reason, expires, when}
builtinPolicies:
  static-pod-rollout:
    enabled: true

# Your own policies, by name. Each is the `spec` of a StatusPolicy, or the text of a policy file:
#   --set-file customPolicies.widgets=widgets.yaml
# `enabled: false`, beside the spec or in place of the text, leaves one out.
customPolicies: {}

# Changes to the policies above, by any name, applied in order of name. Each is the `spec` of a StatusPolicyOverride:
#   staging-first: {policy: widgets, action: deny, namespaceSelector: {matchLabels: {stage: staging}}}
overrides: {}

# Serve the cluster's StatusPolicy and StatusPolicyOverride objects too. Use it in one release of a cluster.
clusterPolicies:
  enabled: false
  # The CRDs are upgraded with the release, and kept when it is uninstalled. False if you apply `statusgate export api`.
  installCRDs: true

# What the API server does with a guarded write when the webhook does not answer: Ignore or Fail.
failurePolicy: Ignore
timeoutSeconds: 3

# One is enough on a single node.
replicaCount: 2

image:
  # Build the Dockerfile, push it to your registry and name it here.
  repository: statusgate
  # Defaults to the chart's appVersion.
  tag: ""
  # Takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

certificates:
  # self-managed, cert-manager or openshift.
  mode: self-managed
  selfManaged:
    # The wait between the steps of a CA rotation.
    caOverlap: 5m
  certManager:
    # An issuer of your own, such as {kind: ClusterIssuer, name: internal}. If empty, the chart makes a CA.
    issuerRef: {}

# Lets only callers with a client certificate reach /validate. The API server must be set up to send one.
clientAuth:
  # The CA that signs it, as PEM. Empty turns the check off.
  ca: ""
  # If empty, any certificate from that CA is accepted.
  commonNames: []

events:
  # Write denials and exemptions as Kubernetes Events.
  enabled: true

# Each replica sends the API server a dry run that the webhook must refuse, and sets statusgate_enforcing by the result.
canary:
  enabled: true

# After an uninstall, a Job deletes the monitor's reports and marks the policy objects as not in force.
cleanUp:
  enabled: true

# One replica follows the kinds that the policies match. It reports the objects that break a rule or an overTime rule,
# and the writes that were stored although a rule denies them.
# It may list and watch those kinds. Reports need the CRDs of openreports.io or of wgpolicyk8s.io.
monitor:
  enabled: true
  # How often objects that have not changed are judged again.
  scanInterval: 5m

logLevel: info

# How long a stopping pod goes on serving while the API servers learn that it is gone.
shutdownDelaySeconds: 10

service:
  port: 443
containerPort: 8443

resources:
  requests:
    cpu: 50m
    memory: 192Mi
  # The largest review that an API server can send takes a few hundred MiB to parse, and Node gives its heap half of
  # the limit. There is no CPU limit, because a throttled webhook times out.
  limits:
    memory: 1Gi

# These pass the `restricted` Pod Security level. They name no UID, so that OpenShift can choose one.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podAnnotations: {}
podLabels: {}
# While the pods cannot run, guarded writes pass unchecked or fail, so they go before ordinary workloads.
priorityClassName: system-cluster-critical
nodeSelector: {}
# They may run on control-plane nodes, which are at times the only ones up.
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
  - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
  - {key: CriticalAddonsOnly, operator: Exists}
affinity: {}
# If empty, replicas are spread over nodes.
topologySpreadConstraints: []

# It is left out for one replica, and where Helm sees that the cluster has one node.
podDisruptionBudget:
  enabled: true

networkPolicy:
  enabled: false
  # Who may reach the webhook's port: the API servers and Prometheus. If empty, anyone.
  from: []
  # Egress rules, which must let the pods reach the API server. If empty, egress is not restricted.
  egress: []

# These two need the Prometheus Operator's CRDs, and the alerts need the ServiceMonitor.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap with a dashboard, and the label by which Grafana's sidecar finds it.
grafanaDashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

fullnameOverride: ""
