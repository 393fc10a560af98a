apiVersion: v2
name: statusgate
description: A validating webhook that keeps Kubernetes controllers from writing a status that can't be true
type: application
version: 0.1.0
appVersion: 0.1.0
# matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
