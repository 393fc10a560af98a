// The state of a test, and how each step changes it.
import { defaultSubresource, impersonated } from '../../../engine/admission/index.js';
import type { CrdVersion } from '../../../engine/crd/index.js';
import {
  below,
  type KubeObject,
  listKeysAt,
  type Origin,
  own,
  parseDuration,
  parseTime,
  sameJson,
  suggestOrList,
} from '../../../model/index.js';
import { isList } from '../../../sources/files/index.js';
import { whyUnreadAsContext } from '../../../sources/load/index.js';
import type { TestSubject } from '../subject.js';
import { type ListKeys, patchObject, patchObjects } from './patch.js';
import { type SetupSpec, type StepSpec, suiteError } from './schema.js';

export interface TestState {
  /** The stored object. */
  object?: KubeObject;
  /** A gate's snapshot. If it is set, the test has no writes. */
  objects?: readonly KubeObject[];
  context: readonly KubeObject[];
  /** The names of the context entries that cannot be known. */
  unknownContext: readonly string[];
  userInfo?: KubeObject;
  authorizer?: 'allow' | 'deny';
  now: number;
}

/** What one step judges: a gate's `objects`, or else a write. It is plain JSON, so that the generator can vary it. */
export interface StepInput extends Partial<TestState> {
  /** The object as written. */
  object?: KubeObject;
  /** Absent for a create. */
  oldObject?: KubeObject;
  subresource?: string;
  /** For a delete, `object` is the stored object. */
  operation?: 'DELETE';
  now: number;
}

function timeOf(
  { now, after, wait }: Pick<StepSpec, 'now' | 'after' | 'wait'>,
  before: number,
  origin: Origin,
): number {
  const start = now === undefined ? before : parseTime(now);
  if (start === undefined)
    throw suiteError(below(origin, 'now'), 'must be an RFC 3339 time, such as 2026-01-31T09:00:00Z');
  const elapsed = parseDuration(wait ?? after ?? '0');
  if (elapsed === undefined)
    throw suiteError(below(origin, wait ? 'wait' : 'after'), 'must be a duration, such as 30s, 10m or 1h30m');
  return start + Math.floor(elapsed);
}

/** Makes states and writes from the patches in a suite. */
export class StepBuilder {
  constructor(
    readonly subject: TestSubject,
    private readonly declared: Record<string, string[]>,
    /** The version of the CRD to write every object in. */
    readonly version?: string,
  ) {}

  /** The state after the set-up of a suite or a test, or after all that a step does but its write. */
  arrange(state: TestState, spec: SetupSpec & Pick<StepSpec, 'after' | 'wait'>, origin: Origin): TestState {
    const list = (key: 'objects' | 'context', patch: KubeObject[]): KubeObject[] =>
      patchObjects(state[key] ?? [], patch, this.listKeys(), below(origin, key));
    const { object, objects, context, unknownContext, user } = spec;
    for (const [index, name] of (unknownContext ?? []).entries()) {
      const known = this.subject.all().flatMap((policy) => Object.keys(policy.context));
      if (known.includes(name)) continue;
      throw suiteError(
        below(origin, 'unknownContext', index),
        `no policy has the context entry "${name}"${suggestOrList(name, known)}`,
      );
    }
    return {
      object: object ? this.patched(state.object, object, below(origin, 'object')) : state.object,
      objects: objects ? list('objects', objects) : state.objects,
      context: context ? this.readable(list('context', context), below(origin, 'context')) : state.context,
      unknownContext: unknownContext ?? state.unknownContext,
      userInfo: typeof user === 'string' ? impersonated(user) : (user ?? state.userInfo),
      authorizer: spec.authorizer ?? state.authorizer,
      now: timeOf(spec, state.now, origin),
    };
  }

  /** `state` is what `arrange` gave for this step. */
  inputFor(state: TestState, step: StepSpec, origin: Origin): StepInput {
    if (state.objects) return { ...state, object: undefined };
    const { create, replace, patch = {} } = step;
    if (create)
      return { ...state, object: this.patched(state.object, create, below(origin, 'create')), subresource: '' };
    const old = state.object;
    if (!old)
      throw suiteError(
        origin,
        `there is no object to ${step.delete ? 'delete' : 'update'}: give the test an "object", or "create" one first`,
      );
    if (step.delete) return { ...state, operation: 'DELETE' };
    const object = replace
      ? this.patched(undefined, replace, below(origin, 'replace'))
      : this.patched(old, patch, below(origin, 'patch'));
    const subresource = step.subresource ?? this.subresourceOf(old, object);
    if (subresource !== undefined) return { ...state, object, oldObject: old, subresource };
    throw suiteError(
      origin,
      'one write cannot change both status and other fields: make it two steps, or name the "subresource"',
    );
  }

  /** Keys come from the suite's `listKeys`, else from this version of the CRD, else from the paths of the rules. */
  listKeys(apiVersion?: unknown): ListKeys {
    return (fields) => {
      let node = this.crdVersion(apiVersion)?.root;
      for (const field of fields) {
        while (node?.items) node = node.items;
        node = node?.member(field);
      }
      const inRules = this.subject
        .all()
        .flatMap(({ rules, overTime }) => [...rules, ...overTime].map(({ steps }) => listKeysAt(steps, fields)));
      return (
        own(this.declared, fields.join('.')) ?? node?.schema['x-kubernetes-list-map-keys'] ?? inRules.find(Boolean)
      );
    };
  }

  /** Context that a rule would silently pass over makes a test pass for the wrong reason. */
  private readable(context: KubeObject[], origin: Origin): KubeObject[] {
    for (const object of context) {
      const unread =
        isList(object) && Array.isArray(object.items)
          ? `a ${object.kind} is not read here; give its items`
          : whyUnreadAsContext(object, this.subject.policies?.contextSelectors ?? []);
      if (unread) throw suiteError(origin, unread, 'key');
    }
    return context;
  }

  private crdVersion(apiVersion: unknown): CrdVersion | undefined {
    return this.subject.crd?.compiled.model.versions.find((version) => version.apiVersion === apiVersion);
  }

  private patched(base: KubeObject | undefined, patch: KubeObject, origin: Origin): KubeObject {
    const apiVersion = this.version && `${this.subject.crd?.compiled.group}/${this.version}`;
    const object = patchObject(base, patch, this.listKeys(apiVersion ?? patch.apiVersion ?? base?.apiVersion), origin);
    return apiVersion ? { ...object, apiVersion } : object;
  }

  /** Where an update goes by default. Undefined if the server would drop a part of it either way. */
  subresourceOf(old: KubeObject, object: KubeObject): string | undefined {
    const { crd, pipeline } = this.subject;
    if (!crd) return defaultSubresource(pipeline, old, object);
    if (!this.crdVersion(old.apiVersion)?.hasStatus) return '';
    const changed = (part: (whole: KubeObject) => unknown): boolean => !sameJson(part(old), part(object));
    const [status, rest] = [changed(({ status }) => status), changed((whole) => ({ ...whole, status: null }))];
    if (status && rest) return undefined;
    return rest ? '' : status ? 'status' : defaultSubresource(pipeline, old, object);
  }
}
