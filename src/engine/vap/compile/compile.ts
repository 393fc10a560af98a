// Compiles one ValidatingAdmissionPolicy or binding, and refuses what the API server refuses.

import {
  below,
  type Diagnostic,
  diagnosticAt,
  distinctBy,
  type KubeVersion,
  kindOf,
  type LabelSelector,
  type Origin,
  parseSelector,
  pathText,
  type Selector,
  type SourceDocument,
} from '../../../model/index.js';
import { compile, DYN, RESERVED_WORDS, type Type, typeName } from '../../cel/index.js';
import { readShape } from '../format/read.js';
import { bindingSchema, type MatchResourcesSpec, vapSchema } from '../format/schema.js';
import type { MatchResources, Vap, VapBinding, VapExpression } from '../types.js';
import { declaredType, variablesOf } from './environment.js';

/** What `export vap` writes on a policy: the StatusPolicy's name, and the id of each validation, with commas. */
export const EXPORT_ANNOTATIONS = { policy: 'statusgate.dev/policy', rules: 'statusgate.dev/rules' } as const;

export interface VapCompileOptions {
  kubeVersion?: KubeVersion | undefined;
  /** Checks the expressions against schemas, as the server does for `status.typeChecking`. */
  types?: { object: Type; params: Type };
  /** Other text for one expression. */
  replacement?: { origin: Origin; text: string };
}

/** A validation is a rule on the whole object, which no write is spared. */
const EVERY_WRITE = {
  keyPath: [],
  schemas: [],
  exemptions: [],
  optionalOldSelf: false,
  needsOld: false,
  ratchet: false,
};

const RESULT_TYPES: Record<VapExpression['role'], string[]> = {
  validation: ['bool'],
  matchCondition: ['bool'],
  messageExpression: ['string'],
  auditAnnotation: ['string', 'null_type'],
  variable: [],
};

function resultMistake(role: VapExpression['role'], type: Type): string | undefined {
  const wanted = RESULT_TYPES[role];
  const found = type.params.length > 0 ? typeName(type) : type.name;
  if (wanted.length === 0 || wanted.includes(found)) return undefined;
  return `must evaluate to ${wanted.length > 1 ? `one of [${wanted.join(' ')}]` : wanted[0]} but got ${found}`;
}

/** The shape's check has already parsed it once. */
function selectorOf(spec: LabelSelector = {}): Selector {
  return parseSelector(spec) as Selector;
}

function matchOf(spec: MatchResourcesSpec = {}): MatchResources {
  return {
    rules: spec.resourceRules ?? [],
    excluded: spec.excludeResourceRules ?? [],
    equivalent: spec.matchPolicy !== 'Exact',
    namespaceSelector: selectorOf(spec.namespaceSelector),
    objectSelector: selectorOf(spec.objectSelector),
  };
}

/** Undefined once `problems` has every reason for which the server would refuse it. */
export function compileVap(
  source: SourceDocument,
  options: VapCompileOptions,
  problems: Diagnostic[],
): Vap | undefined {
  const document = readShape(vapSchema, source, problems);
  if (!document) return undefined;
  const { metadata, spec } = document;
  const { kubeVersion, types, replacement } = options;
  const before = problems.length;
  const at: Origin = { source, path: ['spec'] };
  const variableTypes = new Map<string, Type>();

  // A mistake leaves the result out, and so the whole policy.
  const expression = (role: VapExpression['role'], name: string, written: string, origin: Origin): VapExpression => {
    const replaced = replacement && pathText(replacement.origin.path) === pathText(origin.path);
    const variables = variablesOf({
      object: types?.object ?? DYN,
      params: spec.paramKind && (types?.params ?? DYN),
      variables: spec.variables?.length && role !== 'matchCondition' ? variableTypes : undefined,
      authorizer: role !== 'messageExpression',
    });
    const result = compile(replaced ? replacement.text : written, { variables, kubeVersion, admission: true });
    if (result.ok) {
      const mistake = resultMistake(role, result.program.type);
      if (mistake) problems.push(diagnosticAt('result-type', origin, mistake));
    } else {
      for (const issue of result.issues)
        problems.push({ ...diagnosticAt('expression', origin, issue.message, issue.offset), args: { issue, role } });
    }
    return { role, name, program: result.ok ? result.program : undefined, origin } as VapExpression;
  };

  const guards = (spec.matchConditions ?? []).map((entry, index) =>
    expression('matchCondition', entry.name, entry.expression, below(at, 'matchConditions', index, 'expression')),
  );
  const variables = (spec.variables ?? []).map(({ name, expression: text }, index) => {
    const origin = below(at, 'variables', index);
    if (!/^[A-Za-z_]\w*$/.test(name) || RESERVED_WORDS.has(name))
      problems.push(diagnosticAt('shape', below(origin, 'name'), 'must be a CEL identifier, and not a reserved word'));
    const variable = expression('variable', name, text, below(origin, 'expression'));
    variableTypes.set(name, declaredType(variable.program?.type ?? DYN));
    return variable;
  });
  const exported = metadata.annotations?.[EXPORT_ANNOTATIONS.rules]?.split(',');
  const ids = exported?.length === spec.validations?.length ? exported : undefined;
  const shared = { guards, definitions: distinctBy(variables, ({ name }) => name) };
  const validations = (spec.validations ?? []).map((entry, index) => {
    const id = ids?.[index] ?? String(index);
    const origin = below(at, 'validations', index);
    const condition = expression('validation', id, entry.expression, below(origin, 'expression'));
    const messageExpression = entry.messageExpression
      ? expression('messageExpression', id, entry.messageExpression, below(origin, 'messageExpression'))
      : undefined;
    const message = entry.message?.trim() || `failed expression: ${entry.expression.trim()}`;
    return { ...EVERY_WRITE, ...shared, id, condition, message, messageExpression, reason: entry.reason ?? 'Invalid' };
  });
  const auditAnnotations = (spec.auditAnnotations ?? []).map(({ key, valueExpression }, index) =>
    expression('auditAnnotation', key, valueExpression, below(at, 'auditAnnotations', index, 'valueExpression')),
  );
  if (problems.length > before) return undefined;
  return {
    name: metadata.name,
    exportOf: ids && metadata.annotations?.[EXPORT_ANNOTATIONS.policy],
    failsClosed: spec.failurePolicy !== 'Ignore',
    paramKind: spec.paramKind && kindOf(spec.paramKind),
    match: matchOf(spec.matchConstraints),
    ...shared,
    validations,
    auditAnnotations,
    origin: { source, path: [] },
  };
}

export function compileBinding(source: SourceDocument, problems: Diagnostic[]): VapBinding | undefined {
  const document = readShape(bindingSchema, source, problems);
  if (!document) return undefined;
  const { policyName, validationActions, paramRef, matchResources } = document.spec;
  return {
    name: document.metadata.name,
    policyName,
    actions: validationActions,
    paramRef: paramRef && { ...paramRef, selector: selectorOf(paramRef.selector) },
    match: matchOf(matchResources),
    origin: { source, path: [] },
  };
}
