#!/bin/sh
# An end-to-end test, with a controller that has a bug. It needs kubectl, and a cluster that has crd.yaml.
set -eu

set_phase() {
  kubectl patch backup nightly --subresource status --type merge --patch "{\"status\":{\"phase\":\"$1\"}}"
}

# The controller marks a new backup as Running. It trusts its watch, and sends no resourceVersion.
kubectl get --raw '/apis/example.com/v1/namespaces/default/backups?watch=true&timeoutSeconds=20' | {
  read -r event
  case $event in *'"phase"'*) ;; *) set_phase Running ;; esac
} &

# The test makes a backup, and plays the worker that finishes it.
head -4 samples.yaml | kubectl create -f -
sleep 1.5
set_phase Succeeded
wait
kubectl delete backup nightly
