import { DYN, type Issue, objectType, type Type } from '../../../../engine/cel/index.js';
import { type JsonType, typeOfSchema } from '../../../../engine/policy/index.js';
import type { ResourceModel } from '../../../../engine/schema/index.js';
import { compileVap, type Vap } from '../../../../engine/vap/index.js';
import { coversKind, type Diagnostic, pathText, suggest } from '../../../../model/index.js';
import { matchedBy, type RuleTarget } from '../../admission-rules.js';
import { type LintCheck, type Report, vapExample } from '../../check.js';
import type { VapContext } from '../../vaps.js';
import { reportOf } from '../../wording.js';

const PLAIN_TYPES = ['string', 'int', 'bool'];

/** A type that the CEL checker holds fields to. It keeps `fieldNames`, for suggestions. */
function checkedType(type: JsonType): JsonType {
  const { field, fieldNames, params, name } = type;
  if (!field) return name === 'number' ? DYN : { ...type, params: params.map(checkedType) };
  const fieldType = (key: string): Type | undefined => {
    const found = field(key);
    return found && checkedType(found);
  };
  return { ...objectType('object', fieldType), fieldNames };
}

function typeOf(model: ResourceModel | undefined): Type {
  return model ? checkedType(typeOfSchema(model.root.schema, { source: 'object', owner: '', path: '' }, true)) : DYN;
}

/** The versions that the policy sees. None if it also matches something that no CRD here describes. */
function matchedModels(vap: Vap, crds: readonly RuleTarget[]): ResourceModel[] {
  const matched = matchedBy(vap, crds);
  return matched.some((found) => found.length === 0) ? [] : [...new Set(matched.flat())].map(({ model }) => model);
}

/** The server runs a policy on untyped values, so only some of the checker's errors are faults at run time too. */
function faultOf(problem: Diagnostic): Report[] {
  const issue = problem.args?.issue as Issue | undefined;
  const report = reportOf(problem);
  if (issue?.code === 'undefined-field') {
    const hint = suggest(issue.args.name, (issue.args.holder as JsonType).fieldNames ?? []);
    return [{ ...report, message: `the CRD has no field \`${issue.args.name}\` here${hint}` }];
  }
  const types =
    issue?.code === 'no-overload' ? issue.args.types : issue?.code === 'no-fields' ? [issue.args.holder] : [];
  return types.length > 0 && types.every(({ name }) => PLAIN_TYPES.includes(name)) ? [report] : [];
}

function typeErrors({ vap, crds, kubeVersion }: VapContext): Report[] {
  if (!vap) return [];
  const { paramKind, origin } = vap;
  const params = typeOf(paramKind && crds.find(({ model }) => coversKind(paramKind, model))?.model);
  const matched = matchedModels(vap, crds);
  const [first = [], ...others] = (matched.length > 0 ? matched : [undefined]).map((model) => {
    const problems: Diagnostic[] = [];
    compileVap(origin.source, { kubeVersion, types: { object: typeOf(model), params } }, problems);
    return problems.flatMap(faultOf);
  });
  // A policy for several kinds or versions may read what only some of them have.
  const placeOf = ({ keys, span }: Report): string => `${pathText(keys)} ${JSON.stringify(span)}`;
  return first.filter((report) => others.every((found) => found.some((one) => placeOf(one) === placeOf(report))));
}

export const vapTypeError: LintCheck = {
  code: 'vap/type-error',
  severity: 'warning',
  summary: 'A ValidatingAdmissionPolicy reads a field that its CRD, or that of its params, lacks or gives another type',
  details: 'The server accepts the policy, and the expression then fails on every request that reaches it.',
  bad: vapExample('object.spec.sise < 5'),
  good: vapExample('!has(object.spec.size) || object.spec.size < 5'),
  vap: typeErrors,
};
