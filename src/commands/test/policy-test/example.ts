// Writes a step's input as a test, with patches as short as they can be.
import { fieldOf, formatTime, isObject, type KubeObject, sameJson } from '../../../model/index.js';
import { parseYaml, stringifyYaml } from '../../../sources/files/index.js';
import type { SuggestedTest } from '../suite.js';
import { DIRECTIVE, type ListKeys, patchObject } from './patch.js';
import type { StepSpec, TestSpec } from './schema.js';
import type { StepInput } from './state.js';
import type { PolicyTest } from './test.js';

/** The suite that a suggested test would join. */
export interface HostSuite {
  file: string;
  tests: readonly PolicyTest[];
  /** The tests that one more entry in it would make. */
  testsOf(spec: TestSpec): PolicyTest[];
}

function changesBetween(from: unknown, to: unknown): unknown {
  if (Array.isArray(to)) return Array.isArray(from) && to.some(isObject) ? [{ [DIRECTIVE]: 'replace' }, ...to] : to;
  if (!isObject(from) || !isObject(to)) return to ?? null;
  const keys = [...new Set([...Object.keys(to), ...Object.keys(from)])];
  const changed = keys.filter((key) => !sameJson(fieldOf(from, key), fieldOf(to, key)));
  return Object.fromEntries(changed.map((key) => [key, changesBetween(fieldOf(from, key), fieldOf(to, key))]));
}

/** A patch cannot set a field to null, so an object that needs one is given whole. */
function shortPatch(from: KubeObject | undefined, to: KubeObject, listKeys: ListKeys): KubeObject {
  const patch = changesBetween(from, to) as KubeObject;
  return sameJson(patchObject(from, patch, listKeys, { source: { value: patch }, path: [] }), to)
    ? patch
    : { [DIRECTIVE]: 'replace', ...to };
}

function usesDefaultSubresource({ object, oldObject, subresource }: StepInput, { builder }: PolicyTest): boolean {
  return !object || !oldObject || builder.subresourceOf(oldObject, object) === subresource;
}

/** A test of this one example, with the settings of `like`, for the suite that holds it. */
export function testSpecFor(
  example: StepInput,
  expect: StepSpec['expect'],
  like: PolicyTest,
  name: string,
  timed: boolean,
): TestSpec {
  const {
    object,
    oldObject,
    objects,
    context = [],
    unknownContext = [],
    userInfo,
    authorizer,
    subresource,
    operation,
    now,
  } = example;
  const stored = operation ? object : oldObject;
  const { base, spec } = like;
  const list = (items: readonly KubeObject[], before: readonly KubeObject[] = []): KubeObject[] =>
    items.length > 0 && before.length > 0 ? [{ [DIRECTIVE]: 'replace' }, ...items] : [...items];
  const patch = (from: KubeObject | undefined, to: KubeObject): KubeObject =>
    shortPatch(from, to, like.builder.listKeys(to.apiVersion));
  const named = usesDefaultSubresource(example, like) ? undefined : (subresource as StepSpec['subresource']);
  const write = (): Partial<StepSpec> => {
    if (!object || operation) return operation ? { delete: true } : {};
    return oldObject ? { patch: patch(oldObject, object), subresource: named } : { create: patch(base.object, object) };
  };
  return {
    name,
    params: spec.params,
    match: spec.match,
    action: spec.action,
    actions: spec.actions,
    now: timed ? formatTime(now) : undefined,
    user: Object.keys({ ...base.userInfo, ...userInfo }).length > 0 ? (userInfo ?? {}) : undefined,
    authorizer: authorizer === base.authorizer ? undefined : authorizer,
    context: context.length + base.context.length > 0 ? list(context, base.context) : undefined,
    unknownContext: unknownContext.length + base.unknownContext.length > 0 ? [...unknownContext] : undefined,
    objects: objects && list(objects, base.objects),
    object: stored && patch(base.object, stored),
    steps: [{ ...write(), expect }],
  };
}

export function asSuggestion(spec: TestSpec, { file, testsOf }: HostSuite): SuggestedTest {
  const yaml = stringifyYaml([spec]);
  return { suggestion: { file, under: 'spec.tests', yaml }, tests: testsOf((parseYaml(yaml) as [TestSpec])[0]) };
}
