// What an API server would say to the create of one object: its schema or CRD, and then the admission policies.
import {
  type AdmitOptions,
  type AdmitRequest,
  admit,
  admittedForms,
  type CheckResult,
  checkBuiltIn,
  describeParamsNotFound,
  isNamespaced,
  mutatingPolicyFor,
  vapCause,
} from '../../engine/admission/index.js';
import { analyzeCrd, type Cause, isCrd, unknownField } from '../../engine/crd/index.js';
import type { Violation, Write } from '../../engine/policy/index.js';
import { type BuiltInKind, builtInKind, isStableVersion, schemaRelease } from '../../engine/schema/index.js';
import { isVapDocument } from '../../engine/vap/index.js';
import {
  apiVersionOf,
  type GroupVersionKind,
  isBuiltIn,
  isObject,
  type KeyPath,
  type KubeObject,
  type KubeVersion,
  kindOf,
  type Profile,
  profileOf,
  qualifiedKind,
  stringAt,
} from '../../model/index.js';
import type { CrdCatalog } from './catalog.js';
import { variableIn } from './flux.js';
import { type AdmissionPolicies, vapFaults } from './policies.js';
import type { ManifestResult, SkippedManifest } from './types.js';
import { builtInHint, isKnownToLack } from './unknown-kind.js';

export interface JudgingOptions extends Pick<AdmitOptions, 'authorizer'>, Pick<Write, 'userInfo'> {
  kubeVersion?: KubeVersion | undefined;
  /** Whether an unknown field is refused. If not, it is a warning. */
  strict: boolean;
  /** For the manifests that name none. */
  namespace?: string | undefined;
  /** Whether a kind with no schema is left out. If not, it makes the run incomplete. */
  ignoreMissingSchemas?: boolean | undefined;
}

export type KeyedCause = Cause & { keys?: KeyPath; isUnknownField?: true; isDenial?: true };

const asUnknownField = (cause: KeyedCause): KeyedCause => ({ ...cause, isUnknownField: true });

export interface ManifestFindings extends Pick<ManifestResult, 'checked'> {
  causes: KeyedCause[];
  warnings?: KeyedCause[];
  notes?: string[] | undefined;
  /** Why the object is not known to be valid, even with no cause against it. */
  doubt?: string | undefined;
}

export type SkipReason = Pick<SkippedManifest, 'skipped' | 'outOfScope' | 'lacksSchema'>;

export function refusal(message: string, reason = 'BadRequest', keys: KeyPath = []): ManifestFindings {
  return { checked: 'all', causes: [{ reason, field: '', message, keys }] };
}

/** The namespace is dropped again if the kind has none. */
export function inNamespace(object: KubeObject, namespace: string | undefined): KubeObject {
  if (!namespace || !isObject(object.metadata) || object.metadata.namespace) return object;
  return { ...object, metadata: { ...object.metadata, namespace } };
}

/**
 * All that counts against a custom resource with no CRD. One that the policies pass may still not fit its schema, and
 * an error may come of the defaults or the scope that are not known.
 */
function isPlainDenial({ action, error }: Violation): boolean {
  return action === 'deny' && error === undefined;
}

function vapFindings({ violations, notes = [], paramsNotFound = [], unjudged }: CheckResult): ManifestFindings {
  const causesOf = (wanted: string): Cause[] => violations.filter(({ action }) => action === wanted).map(vapCause);
  return {
    checked: 'all',
    causes: causesOf('deny').map((cause) => ({ ...cause, isDenial: true })),
    warnings: causesOf('warn'),
    notes: [...notes, ...paramsNotFound.map(describeParamsNotFound)],
    doubt: unjudged?.join('; '),
  };
}

export class OfflineServer {
  private readonly now = Date.now();
  private readonly profile: Profile;

  constructor(
    private readonly catalog: CrdCatalog,
    private readonly policies: AdmissionPolicies,
    /** The names of all the namespaces that there will be. Only a cluster can tell them. */
    private readonly namespaces: ReadonlySet<string> | undefined,
    private readonly options: JudgingOptions,
  ) {
    this.profile = profileOf(options.kubeVersion);
  }

  create(object: KubeObject): ManifestFindings | SkipReason {
    const kind = kindOf(object);
    const builtIn = builtInKind(kind, this.profile.version);
    const found = this.findings(object, kind, builtIn);
    const namespace = stringAt(object, 'metadata', 'namespace') || this.options.namespace;
    if (!namespace || this.namespaces?.has(namespace) !== false || 'skipped' in found) return found;
    // A review is never stored, and may ask about any namespace.
    if (!isNamespaced(kind, this.catalog.find(kind)) || builtIn?.names === 'none') return found;
    if ([...this.namespaces].some((name) => variableIn(name)))
      return { ...found, doubt: `the namespace ${namespace} exists only if a variable gives that name to a Namespace` };
    const message = `the namespace ${namespace} is neither in the cluster nor among the manifests`;
    const missing = { reason: 'NotFound', field: 'metadata.namespace', message, keys: ['metadata', 'namespace'] };
    return { ...found, causes: [...found.causes, missing] };
  }

  private findings(object: KubeObject, kind: GroupVersionKind, builtIn?: BuiltInKind): ManifestFindings | SkipReason {
    if (isCrd(object) || isVapDocument(object)) return this.definition(object);
    if (!builtIn) return this.customResource(object, kind);
    const served = this.catalog.isServed(kind);
    if (served === false) return this.noSchema(kind);
    if (builtIn.readOnly) return refusal(`a ${kind.kind} cannot be created`, 'MethodNotAllowed', ['kind']);
    const found = this.builtIn(object, builtIn);
    if (served || isStableVersion(kind.version) || found.causes.length > 0) return found;
    return this.missing(`${kind.kind} of ${apiVersionOf(kind)} is served only by a cluster that turns it on`);
  }

  private writeOf(object: KubeObject): AdmitRequest {
    return { object: inNamespace(object, this.options.namespace), subresource: '', context: [], now: this.now };
  }

  private admit(object: KubeObject, forms?: AdmitRequest['forms']): ReturnType<typeof admit> {
    const { userInfo, authorizer } = this.options;
    const pipeline = { crds: this.catalog.find, vaps: this.policies.vaps };
    return admit(pipeline, { ...this.writeOf(object), forms, userInfo }, { authorizer });
  }

  /** Mutation comes after decoding and before all else, so only a failure to decode still counts. */
  private unlessMutated(found: ManifestFindings, object: KubeObject): ManifestFindings {
    const { mutations } = this.policies;
    const name = mutations && mutatingPolicyFor(mutations, this.catalog.find, this.writeOf(object));
    if (name === undefined) return found;
    const causes = found.causes.filter(({ reason }) => reason === 'BadRequest');
    return {
      checked: found.checked,
      causes,
      doubt: `the MutatingAdmissionPolicy ${name} may change it, and is not run`,
    };
  }

  /** A CRD, a ValidatingAdmissionPolicy or a binding, each of which has checks of its own. */
  private definition(object: KubeObject): ManifestFindings | SkipReason {
    const { kubeVersion, strict } = this.options;
    const used = {
      skipped: `a ${object.kind} is used to judge the other manifests`,
      outOfScope: 'another-kind',
    } as const;
    if (!isCrd(object)) {
      const causes = vapFaults(object, kubeVersion);
      return causes.length > 0 ? { checked: 'all', causes } : used;
    }
    const { causes, unknownFields } = analyzeCrd(object, { kubeVersion });
    const all = [...(strict ? unknownFields.map((keys) => unknownField(keys)) : []), ...causes];
    if (all.length > 0) return { checked: 'all', causes: all };
    const judged = this.policies.vaps && this.admit(object).result;
    const kind = builtInKind(kindOf(object), kubeVersion);
    return kind && judged?.matched.length ? this.builtIn(object, kind) : used;
  }

  private builtIn(sent: KubeObject, kind: BuiltInKind): ManifestFindings {
    const { profile, policies, options } = this;
    const { object, pruned, faults } = checkBuiltIn(inNamespace(sent, options.namespace), kind, profile);
    const found: ManifestFindings = {
      checked: 'schema',
      causes: [...(options.strict ? pruned.map(asUnknownField) : []), ...faults],
    };
    if (!options.strict) found.warnings = pruned;
    const release = schemaRelease(profile.version);
    if (release !== profile.version) {
      const mayBeNew = (cause: KeyedCause): boolean =>
        cause.reason === 'FieldValueNotSupported' || cause.isUnknownField === true;
      const unsure = found.causes.find(mayBeNew);
      found.causes = found.causes.filter((cause) => !mayBeNew(cause));
      found.doubt =
        unsure && `${unsure.field} does not fit the schema of ${release}, and that of ${profile.version} is not known`;
    }
    if (!policies.vaps || found.doubt || found.causes.length > 0) return this.unlessMutated(found, sent);
    const forms = admittedForms(object, kind, profile, policies.hasLimitRanges);
    const { warnings = [], ...judged } = vapFindings(this.admit(object, forms).result);
    return this.unlessMutated(
      { ...judged, checked: 'schema', warnings: [...(found.warnings ?? []), ...warnings] },
      sent,
    );
  }

  private customResource(object: KubeObject, kind: GroupVersionKind): ManifestFindings | SkipReason {
    const { strict } = this.options;
    const { vaps } = this.policies;
    if (!this.catalog.find(kind)) {
      const result = vaps && !isBuiltIn(kind) ? this.admit(object).result : undefined;
      return result?.violations.some(isPlainDenial)
        ? this.unlessMutated(vapFindings(result), object)
        : this.noSchema(kind);
    }
    let outcome: ReturnType<typeof admit>;
    try {
      outcome = this.admit(object);
    } catch (error) {
      this.catalog.verify(kind);
      throw error;
    }
    const { result, crd: { pruned = [], faults = [] } = {} } = outcome;
    const found = vapFindings(result);
    const ofServer = (result.warnings ?? []).filter((text) => !pruned.some(({ message }) => message === text));
    found.causes.unshift(...(strict ? pruned.map(asUnknownField) : []), ...faults);
    found.warnings?.unshift(
      ...(strict ? [] : pruned),
      ...ofServer.map((message) => ({ reason: 'Warning', field: '', message })),
    );
    return this.unlessMutated(found, object);
  }

  private noSchema(kind: GroupVersionKind): ManifestFindings | SkipReason {
    const { version } = this.profile;
    const served = this.catalog.isServed(kind);
    const name = `${kind.kind} in ${apiVersionOf(kind)}`;
    const isOurs = isBuiltIn(kind) || !kind.group.includes('.');
    const hint = isOurs ? builtInHint(kind, version) : this.catalog.hint(kind);
    if (!served && !builtInKind(kind, version) && isKnownToLack(kind, version))
      return refusal(`Kubernetes ${version} has no kind ${name}${hint}`, 'NotFound', ['kind']);
    if (served === false && !this.options.ignoreMissingSchemas)
      return refusal(`the cluster has no kind ${name}${hint}`, 'NotFound', ['kind']);
    return this.missing(isOurs || served ? `no schema for ${name}${hint}` : `no CRD for ${qualifiedKind(kind)}${hint}`);
  }

  private missing(skipped: string): SkipReason {
    return this.options.ignoreMissingSchemas
      ? { skipped, outOfScope: 'left-out-by-user' }
      : { skipped, lacksSchema: true };
  }
}
