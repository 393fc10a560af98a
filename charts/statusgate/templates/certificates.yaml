{{- $name := include "statusgate.fullname" . }}
{{- if eq .Values.certificates.mode "self-managed" }}
# The replicas fill this. It is in the chart so that uninstalling removes the keys.
apiVersion: v1
kind: Secret
metadata:
  {{- include "statusgate.metadata" (list . "-certs") | nindent 2 }}
type: Opaque
{{- else if eq .Values.certificates.mode "cert-manager" }}
{{- $issuer := .Values.certificates.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "statusgate.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ include "statusgate.secretName" . }}
  dnsNames:
    - {{ include "statusgate.dnsName" . }}
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- $issuer | default (dict "kind" "Issuer" "name" (printf "%s-ca" $name)) | toYaml | nindent 4 }}
{{- if not $issuer }}
---
# A CA of its own: a self-signed serving certificate would change the caBundle at each renewal, before the pods have it.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "statusgate.metadata" (list . "-ca") | nindent 2 }}
spec:
  secretName: {{ $name }}-ca
  isCA: true
  commonName: {{ $name }}-ca
  duration: 43800h0m0s
  # With the same key, a renewed CA still vouches for the certificates that are being served.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "statusgate.metadata" (list . "-root") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "statusgate.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
{{- end }}
{{- end }}
