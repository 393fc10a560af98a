// The shape of a ValidatingAdmissionPolicy and of its binding, with what the API server requires of each field.
import * as v from 'valibot';
import { nameChecks, parseSelector, selectorShape } from '../../../model/index.js';

export const VAP_API_VERSION = 'admissionregistration.k8s.io/v1';
export const VAP_KIND = 'ValidatingAdmissionPolicy';
export const BINDING_KIND = 'ValidatingAdmissionPolicyBinding';

type Shaped<T> = v.GenericSchema<unknown, T>;

/** Adds a check that gives what is wrong, or nothing. */
function checked<T>(schema: Shaped<T>, mistake: (value: T) => string | false | undefined): Shaped<T> {
  return v.pipe(
    schema,
    v.rawCheck(({ dataset, addIssue }) => {
      const message = dataset.typed && mistake(dataset.value);
      if (message) addIssue({ message });
    }),
  );
}

function nonEmpty<T>(item: Shaped<T>): Shaped<T[]> {
  return checked(v.array(item), (items) => items.length === 0 && 'must not be empty');
}

function distinct<T>(list: Shaped<T[]>, keyOf: (item: T) => string = String): Shaped<T[]> {
  return checked(list, (items) => {
    const seen = new Set<string>();
    const repeated = items.map(keyOf).find((key) => seen.size === seen.add(key).size);
    return repeated !== undefined && `has "${repeated}" twice`;
  });
}

function atMost<T>(limit: number, item: Shaped<T>): Shaped<T[]> {
  return checked(v.array(item), (items) => items.length > limit && `must have at most ${limit} items`);
}

function orWildcard(item: Shaped<string>): Shaped<string[]> {
  return checked(
    nonEmpty(item),
    (items) => items.length > 1 && items.includes('*') && 'must have "*" alone, or not at all',
  );
}

function overlapIn(resources: string[]): string | false {
  if (resources.length > 1 && resources.includes('*/*')) return 'must have "*/*" alone, or not at all';
  // The server compares `*` only with the last plain resource, and a subresource only with the wildcards before it.
  const plain = resources.findLast((resource) => !resource.includes('/'));
  if (resources.includes('*') && plain !== '*') return `"*" already covers "${plain}"`;
  const earlier = new Set<string>();
  for (const resource of resources.filter((one) => one.includes('/'))) {
    const wildcard = [resource.replace(/\/.*/s, '/*'), resource.replace(/^[^/]*/, '*')].find((one) => earlier.has(one));
    if (wildcard) return `"${wildcard}" already covers "${resource}"`;
    earlier.add(resource);
  }
  return false;
}

function paramVersionMistake(apiVersion: string): string | undefined {
  const [version = '', group, extra] = apiVersion.split('/').reverse();
  if (extra !== undefined) return 'must be GROUP/VERSION, or VERSION for the core group';
  return [...(group ? nameChecks.dns1123Subdomain(group) : []), ...nameChecks.dns1035Label(version)][0];
}

const filled = checked(v.string(), (value) => value === '' && 'must not be empty');
const text = checked(v.string(), (value) => value.trim() === '' && 'must not be empty');
const textIfSet = checked(v.string(), (value) => value !== '' && value.trim() === '' && 'must not be blank');
const subdomain = checked(v.string(), (value) => nameChecks.dns1123Subdomain(value)[0]);
const qualifiedName = checked(v.string(), (value) => nameChecks.qualifiedName(value)[0]);
const objectName = checked(v.string(), (value) => /^\.\.?$|[/%]/.test(value) && 'cannot be the name of an object');
const strings = v.record(v.string(), v.string());

const selector = checked(selectorShape(v.string()), (value) => {
  const parsed = parseSelector(value);
  return typeof parsed === 'string' && parsed;
});

const rule = v.strictObject({
  apiGroups: orWildcard(v.string()),
  apiVersions: orWildcard(filled),
  operations: orWildcard(v.picklist(['CREATE', 'UPDATE', 'DELETE', 'CONNECT', '*'])),
  resources: checked(nonEmpty(filled), overlapIn),
  resourceNames: v.optional(distinct(v.array(objectName))),
  scope: v.optional(v.picklist(['Cluster', 'Namespaced', '*'])),
});

const matchResources = v.strictObject({
  resourceRules: v.optional(v.array(rule)),
  excludeResourceRules: v.optional(v.array(rule)),
  matchPolicy: v.optional(v.picklist(['Exact', 'Equivalent'])),
  namespaceSelector: v.optional(selector),
  objectSelector: v.optional(selector),
});

const validation = v.strictObject({
  expression: text,
  message: v.optional(checked(textIfSet, (value) => /[\n\r]/.test(value.trim()) && 'must not contain line breaks')),
  messageExpression: v.optional(textIfSet),
  reason: v.optional(v.picklist(['Forbidden', 'Invalid', 'RequestEntityTooLarge'])),
});

const auditAnnotation = v.strictObject({
  key: checked(qualifiedName, (key) => key.includes('/') && "cannot have a prefix: the policy's name is its prefix"),
  valueExpression: checked(text, (value) => Buffer.byteLength(value.trim()) > 5120 && 'must be at most 5120 bytes'),
});

const vapSpec = checked(
  v.strictObject({
    failurePolicy: v.optional(v.picklist(['Fail', 'Ignore'])),
    paramKind: v.optional(
      v.strictObject({
        apiVersion: checked(filled, paramVersionMistake),
        kind: checked(filled, (kind) => nameChecks.dns1035Label(kind.toLowerCase())[0]),
      }),
    ),
    matchConstraints: v.strictObject({ ...matchResources.entries, resourceRules: nonEmpty(rule) }),
    matchConditions: v.optional(
      distinct(atMost(64, v.strictObject({ name: qualifiedName, expression: text })), ({ name }) => name),
    ),
    variables: v.optional(v.array(v.strictObject({ name: text, expression: text }))),
    validations: v.optional(v.array(validation)),
    auditAnnotations: v.optional(distinct(atMost(20, auditAnnotation), ({ key }) => key)),
  }),
  (spec) => !spec.validations?.length && !spec.auditAnnotations?.length && 'needs a validation or an audit annotation',
);

export type ValidationAction = 'Deny' | 'Warn' | 'Audit';

const bindingSpec = v.strictObject({
  policyName: subdomain,
  validationActions: checked(
    distinct(nonEmpty<ValidationAction>(v.picklist(['Deny', 'Warn', 'Audit']))),
    (actions) => actions.includes('Deny') && actions.includes('Warn') && 'must not have both Deny and Warn',
  ),
  paramRef: v.optional(
    checked(
      v.strictObject({
        name: v.optional(objectName),
        namespace: v.optional(v.string()),
        selector: v.optional(selector),
        parameterNotFoundAction: v.picklist(['Allow', 'Deny']),
      }),
      (ref) => Boolean(ref.name) === Boolean(ref.selector) && 'needs a "name" or a "selector", and not both',
    ),
  ),
  matchResources: v.optional(matchResources),
});

type AdmissionObject<Spec> = { metadata: { name: string; annotations?: Record<string, string> }; spec: Spec };

function objectOf<Spec>(kind: string, spec: Shaped<Spec>, more?: v.ObjectEntries): Shaped<AdmissionObject<Spec>> {
  const metadata = v.looseObject({ name: subdomain, labels: v.optional(strings), annotations: v.optional(strings) });
  return v.strictObject({ ...more, apiVersion: v.literal(VAP_API_VERSION), kind: v.literal(kind), metadata, spec });
}

export const vapSchema = objectOf(VAP_KIND, vapSpec, { status: v.optional(v.unknown()) });
export const bindingSchema = objectOf(BINDING_KIND, bindingSpec);

export type VapResourceRule = v.InferOutput<typeof rule>;
export type MatchResourcesSpec = v.InferOutput<typeof matchResources>;
export type ParamRef = NonNullable<v.InferOutput<typeof bindingSpec>['paramRef']>;
