# The build runs `lint` and `validate` on this folder, and keeps the bytecode of whatever they use.
# So it has a little of all that controller-gen commonly writes.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: mirrors.example.com
  annotations:
    example.com/channel: "stable"
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Mirror, listKind: MirrorList, plural: mirrors, singular: mirror, categories: [all] }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: &subresources
        status: {}
      additionalPrinterColumns:
        - { name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status' }
      schema: &schema
        openAPIV3Schema:
          description: |-
            A Mirror copies packages from its sources.

            It serves them under each of its hosts.
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            spec:
              description: What to copy, and
                how often.
              type: object
              properties:
                interval: { type: string, default: 5m, pattern: '^(\d{1,4}(s|m|h)){1,3}$|^$' }
                options: { type: object, nullable: true, x-kubernetes-preserve-unknown-fields: true }
                labels:
                  type: object
                  maxProperties: 8
                  additionalProperties: { type: string, maxLength: 63, pattern: '^[A-Za-z0-9_\x2e\-]*$' }
                hosts:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: set
                  items:
                    { type: string, minLength: 1, maxLength: 253, pattern: '^(\*\.)?[a-z]([-a-z]*[a-z])?(\.[a-z]+)*$' }
                sources:
                  type: array
                  minItems: 1
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations:
                    - message: each path may be used once
                      rule: "self.all(a, self.exists_one(b, has(a.path) ? has(b.path) && a.path == b.path : a.name == b.name))"
                    - message: one source at most is primary
                      rule: "self.filter(s, s.role == 'Primary').size() <= 1 && (size(self) > 0 ? self[0].port : 0) + 1 < 70000"
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: { type: string, maxLength: 63, pattern: '^[a-z]([a-z\d-]*[a-z\d])?$' }
                      namespace: { type: string, maxLength: 63 }
                      role: { type: string, default: Backup, enum: [Primary, Backup] }
                      port: { type: integer, format: int32, default: 443, minimum: 1, maximum: 65535 }
                      path: { type: string, maxLength: 256 }
                      retry:
                        type: object
                        default: { times: 3 }
                        properties:
                          times:
                            x-kubernetes-int-or-string: true
                            anyOf: [{ type: integer }, { type: string }]
                    x-kubernetes-validations:
                      - message: 'a path is "/" and then names'
                        rule: >-
                          !has(self.path) || self.path.startsWith('/') && !self.path.contains('//') && !self.path.endsWith('/.')
                          && self.path.matches(r"""^(?:[-\w/.]|[%][0-9a-f]{2})+$""")
                      - messageExpression: "'unknown role ' + self.role"
                        rule: self.role in ['Primary', 'Backup'] && (!has(self.__namespace__) || self.__namespace__ != '')
              x-kubernetes-validations:
                - rule: "!has(self.hosts) || !self.hosts.exists(h, h == 'localhost') || duration(self.interval) > duration('0s')"
            status:
              type: object
              default: { conditions: [] }
              properties:
                revision:
                  type: integer
                  format: int64
                  x-kubernetes-validations:
                    - { rule: self >= oldSelf, message: must only increase }
                conditions:
                  type: array
                  maxItems: 8
                  x-kubernetes-validations:
                    - rule: size(self.filter(c, c.?status.orValue('') == 'Unknown')) <= 1
                  items:
                    type: object
                    properties:
                      type: { type: string }
                      status: { type: string, enum: ["True", "False", Unknown] }
                      lastTransitionTime: { type: string, format: date-time }
    - name: v1beta1
      served: true
      storage: false
      subresources: *subresources
      schema: *schema
