// The ways in which a stored object can change, for the proof of a guarantee: each endpoint of each served version.

import { canonicalJson, coversKind, distinctBy, EACH, type KeyPath, pathText } from '../../../model/index.js';
import type { CrdModel, CrdVersion } from '../../crd/index.js';
import {
  alwaysDenies,
  type CompiledGuarantee,
  type CompiledPolicy,
  type CompiledRule,
  guardedStatus,
  isForKind,
} from '../../policy/index.js';
import { clausesOf, FieldTree, hasExpired, readFields, variablesFor } from '../../rule/index.js';
import { mayLack, memberSchema, PROSE, type Schema } from '../../schema/index.js';
import { uniqueLists } from './stored.js';

export interface GuaranteeQuestion {
  policy: CompiledPolicy;
  guarantee: CompiledGuarantee;
  crd: CrdModel;
  version: CrdVersion;
  /** An exemption that has expired by then lifts nothing. */
  now: number;
}

/** One kind of update: its endpoint, the rules that judge it, and the fields that it leaves as they were. */
export interface UpdateCase {
  subresource: string;
  rules: readonly CompiledRule[];
  untouched: readonly (readonly string[])[];
}

const IDENTITY = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];
/** The server sets these after admission, or for a delete that finalizers hold up. */
const SET_BY_SERVER = [
  'generation',
  'resourceVersion',
  'managedFields',
  'finalizers',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
];
/** Keywords that decide neither what is stored nor what a proof assumes. */
const INERT = new Set([...PROSE, 'x-kubernetes-validations']);
const MEMBERS = new Set(['properties', 'items', 'additionalProperties', 'required']);
/** Keywords by which a field that is not read limits one that is. */
const JOINT = ['minProperties', 'maxProperties', 'allOf', 'anyOf', 'oneOf', 'not'] as const;
const WHOLE = Object.assign(new FieldTree(), { whole: true });

function denyingRules({ policy, version, now }: GuaranteeQuestion): CompiledRule[] {
  return policy.rules
    .filter((rule) => alwaysDenies(rule) && isForKind(rule, version.kind))
    .map((rule) => ({ ...rule, exemptions: rule.exemptions.filter((one) => !hasExpired(one, now)) }));
}

function readByHolds({ holds }: CompiledGuarantee): FieldTree {
  const object = new FieldTree();
  readFields([holds], [], new Map([['self', [object]]]));
  return object;
}

function reaches(tree: FieldTree | undefined, [key, ...rest]: KeyPath): boolean {
  if (!tree || tree.whole || key === undefined) return tree !== undefined;
  const named = key === EACH ? tree.named.values() : [tree.named.get(String(key))];
  return [...named, tree.each].some((below) => reaches(below, rest));
}

function readByProof(question: GuaranteeQuestion): FieldTree {
  const object = readByHolds(question.guarantee);
  for (const rule of denyingRules(question)) {
    let self = object;
    for (const step of rule.steps) {
      self = step.kind === 'field' ? self.field(step.name) : self.items();
      if (step.kind === 'keyed') for (const { name } of step.keys) self.field(name).whole = true;
    }
    const roots = { object: [object], oldObject: [object], self: [self], oldSelf: [self] };
    readFields(clausesOf(rule), variablesFor(rule, clausesOf(rule)), new Map(Object.entries(roots)));
  }
  // Once an object has a repeat in any such list, the server lets an update put repeats in all of them.
  const lists = question.crd.versions.flatMap(uniqueLists);
  const unique = lists.some(({ path }) => reaches(object, path))
    ? lists.flatMap(({ path, keys }) => keys.map((key) => [...path, EACH, ...key]))
    : [];
  for (const path of [...question.policy.triggers, ...unique]) object.at(path).whole = true;
  return object;
}

/** A write to `/scale` sets one field. If it has to make the objects above that, their defaults come too. */
function scaleCase(root: Schema, path: readonly string[]): UpdateCase {
  const untouched = [...IDENTITY, ['metadata', 'labels'], ['metadata', 'annotations']];
  let [schema, mayBeNew] = [root, false];
  for (const [depth, step] of path.entries()) {
    for (const [name, sibling] of Object.entries(schema.properties ?? {})) {
      const isKept = name !== step && !(mayBeNew && sibling.default !== undefined);
      if (isKept && (depth > 0 || name !== 'metadata')) untouched.push([...path.slice(0, depth), name]);
    }
    mayBeNew ||= mayLack(schema, step);
    schema = memberSchema(schema, step);
  }
  return { subresource: 'scale', rules: [], untouched };
}

function scaleCases({ crd, version, guarantee }: GuaranteeQuestion): UpdateCase[] {
  const read = readByHolds(guarantee);
  if (!read.whole && !read.each && [...read.named.keys()].every((name) => name === 'status')) return [];
  const paths = crd.versions.flatMap(({ served, replicasPath }) => (served && replicasPath ? [replicasPath] : []));
  return distinctBy(paths, pathText).map((path) => scaleCase(version.root.schema, path));
}

export function casesOf(question: GuaranteeQuestion): UpdateCase[] {
  const { policy, version } = question;
  const rules = denyingRules(question);
  const fields = [...Object.keys(version.root.schema.properties ?? {}), 'metadata'].filter((name) => name !== 'status');
  const endpoints: [string, string[]][] = version.hasStatus
    ? [
        ['status', fields],
        ['', ['status']],
      ]
    : [['', []]];
  const judged = endpoints.flatMap(([subresource, kept]): UpdateCase[] => {
    const untouched = [...IDENTITY, ...kept.map((name) => [name])];
    const matches = policy.matches.filter((match) => coversKind(match, version));
    const isNamed = matches.some((match) => match.subresource === subresource);
    if (!isNamed && (version.hasStatus || matches.length === 0)) return [{ subresource, rules: [], untouched }];
    // An update is skipped if it leaves all of the paths in one of these lists alone.
    const skipping = [policy.triggers, isNamed ? [] : guardedStatus(policy)].filter(({ length }) => length > 0);
    const skipped = skipping.map((paths) => ({ subresource, rules: [], untouched: [...untouched, ...paths] }));
    return [{ subresource, rules, untouched }, ...skipped];
  });
  return [...judged, ...scaleCases(question)];
}

/** The first place where two schemas differ, of those that are read. */
function firstDifference(a: Schema, b: Schema, wanted: FieldTree, path: KeyPath): KeyPath | undefined {
  const read = wanted.whole || JOINT.some((keyword) => a[keyword] !== undefined) ? WHOLE : wanted;
  const declared = Object.keys({ ...a.properties, ...b.properties });
  const names = [...new Set([...read.named.keys(), ...(read.whole || read.each ? declared : [])])];
  const own = (schema: Schema): string =>
    canonicalJson([
      Object.fromEntries(Object.entries(schema).filter(([key]) => !INERT.has(key) && !MEMBERS.has(key))),
      names.filter((name) => schema.required?.includes(name)),
      typeof schema.additionalProperties,
      schema.additionalProperties === true,
    ]);
  if (own(a) !== own(b)) return path;
  const hasMembers = a.items !== undefined || typeof a.additionalProperties === 'object';
  for (const key of [...names, ...(hasMembers ? [EACH] : [])]) {
    // The server gives every version the same metadata.
    if (path.length === 0 && key === 'metadata') continue;
    for (const below of read.whole ? [read] : [read.named.get(key), read.each]) {
      const found = below && firstDifference(memberSchema(a, key), memberSchema(b, key), below, [...path, key]);
      if (found) return found;
    }
  }
  return undefined;
}

/** Why a proof of each of `casesOf` would not cover every write. */
export function uncoveredRoute(question: GuaranteeQuestion): string | undefined {
  const { policy, guarantee, crd, version } = question;
  const holds = readByHolds(guarantee);
  const metadata = holds.named.get('metadata');
  const isWhole = holds.whole || holds.each || metadata?.whole || metadata?.each;
  const unjudged = SET_BY_SERVER.find((name) => isWhole || metadata?.named.has(name));
  if (unjudged)
    return `holds reads metadata.${unjudged}, which the server changes with no update to judge, as for a delete that a finalizer holds up`;
  const read = readByProof(question);
  for (const other of crd.versions) {
    const { served, storage } = other.definition;
    if (other.version === version.version || !(served || storage)) continue;
    if (crd.convertsByWebhook)
      return `a conversion webhook decides what an object of ${other.version} holds in ${version.version}`;
    if (served && holds.named.has('apiVersion'))
      return `holds reads apiVersion, and a write to ${other.version} changes the object in ${version.version} too`;
    const place = firstDifference(version.root.schema, other.root.schema, read, []);
    if (place)
      return `objects are also ${storage ? 'stored' : 'written'} as ${other.version}, whose schema differs at ${pathText(place) || 'the root'}`;
    if (served && other.hasStatus !== version.hasStatus && !policy.matches.some((match) => coversKind(match, other)))
      return `the policy does not match ${other.version}, which ${other.hasStatus ? 'has a' : 'has no'} status subresource`;
  }
  return undefined;
}
