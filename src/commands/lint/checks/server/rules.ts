// Refusals of an entry of x-kubernetes-validations. The messages are the server's.
import type { RuleCauseKind } from '../../../../engine/crd/index.js';
import { withRule } from '../../check.js';
import { refusalChecks } from '../../server/refusals.js';

const onInteger = (rule: string, more?: string): string => withRule('type: integer', rule, more);
const SIZED = 'type: object, properties: {size: {type: integer}}';

export const ruleChecks = refusalChecks<RuleCauseKind>({
  'rule-syntax': {
    summary: 'A rule is blank or does not parse',
    help: 'CEL spells its operators ==, !=, &&, || and !, and needs its strings quoted inside the YAML value',
    bad: onInteger('self => 1'),
    good: onInteger('self >= 1'),
  },
  'rule-type': {
    summary: 'A rule does not type-check against its schema',
    help: 'check the names against the schema, and give each operator and function the types that it takes',
    bad: onInteger("self > '0'"),
    good: onInteger('self > 0'),
  },
  'rule-literal': {
    summary: 'A rule gives a function a constant that it can never take',
    help: 'correct the constant: the server works it out when the CRD is created',
    bad: onInteger("self > int('none')"),
    good: onInteger("self > int('0')"),
  },
  'rule-not-boolean': {
    summary: 'A rule gives something other than true or false',
    help: 'make it a comparison or a test; for a value of type dyn, add `== true`',
    bad: onInteger('self - 1'),
    good: onInteger('self - 1 >= 0'),
  },
  'old-self': {
    summary: 'A rule names oldSelf where old and new values cannot be paired',
    help: 'give that list `x-kubernetes-list-type: map` and `x-kubernetes-list-map-keys`, or move the rule up to the list',
    bad: `{type: array, maxItems: 8, items: ${onInteger('self == oldSelf')}}`,
    good: withRule('type: array, maxItems: 8, items: {type: integer}', 'self == oldSelf'),
  },
  'optional-old-self': {
    summary: 'optionalOldSelf is set on a rule that does not name oldSelf',
    help: 'remove optionalOldSelf, or use oldSelf in the rule',
    bad: onInteger('self > 0', 'optionalOldSelf: true, message: must be positive'),
    good: onInteger('self > oldSelf.orValue(0)', 'optionalOldSelf: true, message: must grow'),
  },
  message: {
    summary: 'A message is blank or spans lines, or is missing from a rule that spans lines',
    help: 'give the rule a message of one line',
    bad: onInteger('self > 0', 'message: "must be\\npositive"'),
    good: onInteger('self > 0', 'message: must be positive'),
  },
  'message-expression': {
    summary: 'A messageExpression is blank, does not compile or is not a string',
    help: "make it a CEL expression that gives a string, as in 'got %d'.format([self.n]); fixed text belongs in `message`",
    bad: onInteger('self > 0', 'messageExpression: self'),
    good: onInteger('self > 0', `messageExpression: "'got %d'.format([self])"`),
  },
  'field-path': {
    summary: 'A fieldPath does not lead to a field of the schema',
    help: "name a field below the rule's own, as in .a.b or ['a.b']; a fieldPath cannot enter a list",
    bad: withRule(SIZED, 'has(self.size)', 'message: is needed, fieldPath: size'),
    good: withRule(SIZED, 'has(self.size)', 'message: is needed, fieldPath: .size'),
  },
  reason: {
    summary: 'A reason is not one of the four that the server knows',
    bad: onInteger('self > 0', 'message: must be positive, reason: Forbidden'),
    good: onInteger('self > 0', 'message: must be positive, reason: FieldValueForbidden'),
  },
});
