apiVersion: example.com/v1
kind: Mirror
metadata:
  name: packages
  namespace: tools
  labels:
    app: mirror
  annotations:
    example.com/owner: "platform"
spec:
  hosts: [packages.example.com, "*.example.org"]
  labels: { tier: cache }
  sources:
    - { name: upstream, role: Primary, path: /stable/main, port: 8443 }
    - { name: spare, namespace: backup }
---
apiVersion: example.com/v1beta1
kind: Mirror
metadata:
  name: refused
spec:
  hosts: [Packages]
  unknown: true
  sources:
    - { name: upstream, path: stable }
