// Each kind of mistake for which the server refuses a CRD. The names are stable: lint's `server/` checks have them.

export type DefinitionCauseKind =
  | 'malformed'
  | 'metadata'
  | 'names'
  | 'versions'
  | 'subresources'
  | 'printer-column'
  | 'selectable-field'
  | 'conversion'
  | 'structural'
  | 'unsupported'
  | 'pattern'
  | 'list-type'
  | 'default';
export type RuleCauseKind =
  | `rule-${'syntax' | 'type' | 'literal' | 'not-boolean'}`
  | 'old-self'
  | 'optional-old-self'
  | 'message'
  | 'message-expression'
  | 'field-path'
  | 'reason';
export type CostCauseKind = 'rule-cost' | 'message-cost' | 'total-cost';
export type CrdCauseKind = DefinitionCauseKind | RuleCauseKind | CostCauseKind;
