apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: { name: platform, namespace: argocd }
status:
  sync: { status: Synced }
  health: { status: Healthy }
  operationState: { phase: Succeeded }
  resources:
    - { group: argoproj.io, kind: Application, namespace: argocd, name: ingress }
    - { group: argoproj.io, kind: Application, namespace: argocd, name: monitoring }
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: { name: ingress, namespace: argocd }
status:
  sync: { status: Synced }
  health: { status: Healthy }
  operationState: { phase: Succeeded }
