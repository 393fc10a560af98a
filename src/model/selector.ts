import * as v from 'valibot';
import { stringAt, valueAt } from './json.js';
import { nameChecks } from './names.js';
import type { KubeObject } from './object.js';

/** The API server sets it on every Namespace. */
export const NAMESPACE_NAME_LABEL = 'kubernetes.io/metadata.name';

export interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

/** The shape of a `LabelSelector` in a document. */
export function selectorShape(key: v.GenericSchema<string>): v.GenericSchema<LabelSelector> {
  const operator = v.picklist(['In', 'NotIn', 'Exists', 'DoesNotExist']);
  return v.strictObject({
    matchLabels: v.optional(v.record(v.string(), v.string())),
    matchExpressions: v.optional(v.array(v.strictObject({ key, operator, values: v.optional(v.array(v.string())) }))),
  });
}

export interface Selector {
  /** In the syntax of a list request. */
  text: string;
  /** Whether it reads any label but a Namespace's name. If not, it can select a Namespace that is not at hand. */
  readsLabels: boolean;
  matches(object: KubeObject): boolean;
}

interface Requirement {
  key: string;
  /** Whether the label must be there, with one of `values` if those are given, or must not. */
  wanted: boolean;
  values?: string[];
}

const KEY = /([^\s!=<>(),]+)/.source;
const PRESENCE = new RegExp(`^(!?)\\s*${KEY}$`);
const EQUALITY = new RegExp(`^${KEY}\\s*(!=|==?)\\s*(\\S*)$`);
const MEMBERSHIP = new RegExp(`^${KEY}\\s+(notin|in)\\s*\\(([^()]*)\\)$`);

/** A label selector, in kubectl's syntax or as a `LabelSelector` object. A string result says what is wrong with it. */
export function parseSelector(spec: string | LabelSelector): Selector | string {
  const requirements: Requirement[] = [];
  for (const requirement of typeof spec === 'string' ? fromText(spec) : fromObject(spec)) {
    if (typeof requirement === 'string') return requirement;
    const { key, values = [] } = requirement;
    if (nameChecks.qualifiedName(key).length > 0) return `"${key}" is not a valid label key`;
    const bad = values.find((value) => nameChecks.labelValue(value).length > 0);
    if (bad !== undefined) return `"${bad}" is not a valid label value`;
    requirements.push(requirement);
  }
  return {
    text: requirements.map(print).join(','),
    readsLabels: requirements.some(({ key }) => key !== NAMESPACE_NAME_LABEL),
    matches: (object) =>
      requirements.every(({ key, wanted, values }) => {
        const label = valueAt(object, ['metadata', 'labels', key]);
        return wanted === (typeof label === 'string' && (values?.includes(label) ?? true));
      }),
  };
}

function fromText(text: string): (Requirement | string)[] {
  return (text.trim() === '' ? [] : text.split(/,(?![^(]*\))/)).map((part) => {
    const term = part.trim();
    const [, not, name] = PRESENCE.exec(term) ?? [];
    if (name !== undefined) return { key: name, wanted: not === '' };
    const [, key, operator, values] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
    if (key === undefined || values === undefined) {
      return `"${term}" is not one of key, !key, key=value, key!=value, key in (a,b) or key notin (a,b)`;
    }
    return {
      key,
      wanted: operator !== '!=' && operator !== 'notin',
      values: values.split(',').map((value) => value.trim()),
    };
  });
}

function fromObject({ matchLabels = {}, matchExpressions = [] }: LabelSelector): (Requirement | string)[] {
  return [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, wanted: true, values: [value] })),
    ...matchExpressions.map(({ key, operator, values = [] }) => {
      const listed = operator === 'In' || operator === 'NotIn';
      if (listed !== values.length > 0) return `${operator} on "${key}" ${listed ? 'needs' : 'takes no'} values`;
      return { key, wanted: operator === 'In' || operator === 'Exists', values: listed ? values : undefined };
    }),
  ];
}

function print({ key, wanted, values }: Requirement): string {
  if (!values) return wanted ? key : `!${key}`;
  return values.length === 1
    ? `${key}${wanted ? '=' : '!='}${values[0]}`
    : `${key} ${wanted ? 'in' : 'notin'} (${values})`;
}

/** Which objects a command judges. It does not narrow `context`. */
export interface ObjectScope {
  /** Without it, every namespace. */
  namespace?: string;
  selector?: Selector;
  excludedNamespaces?: readonly string[];
}

/** As with kubectl, a namespace says nothing about the objects that have none. */
export function inScope({ namespace, selector, excludedNamespaces = [] }: ObjectScope, object: KubeObject): boolean {
  const own = stringAt(object, 'metadata', 'namespace');
  const elsewhere = own && ((namespace && own !== namespace) || excludedNamespaces.includes(own));
  return !elsewhere && (selector?.matches(object) ?? true);
}
