// The verdict on one manifest: a create, through its CRD and the ValidatingAdmissionPolicies.
import { type AdmitOptions, admit, describeParamsNotFound, vapCause } from '../../engine/admission/index.js';
import { analyzeCrd, type Cause, unknownField } from '../../engine/crd/index.js';
import type { Violation, Write } from '../../engine/policy/index.js';
import type { VapSet } from '../../engine/vap/index.js';
import {
  type GroupKind,
  InputError,
  isBuiltIn,
  isObject,
  type KeyPath,
  type KubeObject,
  type KubeVersion,
  kindOf,
  objectName,
  qualifiedKind,
  stringAt,
  stringifyJson,
} from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import { classify } from '../../sources/load/index.js';
import type { CrdCatalog } from './catalog.js';
import type { LocatedCause, ManifestOutcome, ManifestResult } from './types.js';

/** The most that a client may send to an API server. */
const MAX_REQUEST_BYTES = 3 * 1024 * 1024;

export interface JudgingOptions extends Pick<AdmitOptions, 'authorizer'>, Pick<Write, 'userInfo'> {
  kubeVersion?: KubeVersion | undefined;
  /** Whether an unknown field is refused. If not, it is a warning. */
  strict: boolean;
  /** For the manifests that name none. */
  namespace?: string | undefined;
}

type KeyedCause = Cause & { keys?: KeyPath };

interface ManifestFindings {
  causes: KeyedCause[];
  warnings?: KeyedCause[];
  notes?: string[] | undefined;
}

function refusal(message: string, reason = 'BadRequest'): ManifestFindings {
  return { causes: [{ reason, field: '', message }] };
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

export class ManifestJudge {
  private readonly now = Date.now();

  constructor(
    private readonly catalog: CrdCatalog,
    private readonly vaps: VapSet | undefined,
    private readonly options: JudgingOptions,
  ) {}

  /** `length` is that of the text that holds the document. */
  validate(document: Document, length: number): ManifestOutcome[] {
    const { value, file, locate } = document;
    const namespace = stringAt(value, 'metadata', 'namespace');
    const place = {
      file,
      line: locate([]).line,
      kind: stringAt(value, 'kind') ?? '',
      name: stringAt(value, 'metadata', 'name') ?? stringAt(value, 'metadata', 'generateName') ?? '',
      ...(namespace && { namespace }),
    };
    let found: ManifestFindings | string;
    try {
      found = isObject(value) ? this.findings(document, value, length) : 'not a Kubernetes object';
    } catch (error) {
      return [
        { error, isDocument: true },
        { ...place, skipped: 'could not be judged' },
      ];
    }
    if (typeof found === 'string') return [{ ...place, skipped: found, outOfScope: 'another-kind' }];
    const located = ({ reason, field, message, keys = [] }: KeyedCause): LocatedCause => ({
      reason,
      field,
      message,
      ...locate(keys, 'key'),
    });
    const { causes, warnings = [], notes } = found;
    const result: ManifestResult = Object.assign(place, { allowed: causes.length === 0, causes: causes.map(located) });
    if (warnings.length > 0) result.warnings = warnings.map(located);
    if (notes) result.notes = notes;
    return [result];
  }

  /** A string is the reason why the manifest is skipped. */
  private findings(document: Document, object: KubeObject, length: number): ManifestFindings | string {
    const [missing, also] = ['apiVersion', 'kind'].filter((key) => !stringAt(object, key));
    if (missing) return also || !isObject(object.metadata) ? 'not a Kubernetes object' : refusal(`${missing} not set`);
    // Go writes some characters as six bytes.
    if (length > MAX_REQUEST_BYTES / 6 && Buffer.byteLength(stringifyJson(object)) > MAX_REQUEST_BYTES) {
      return refusal(`Request entity too large: limit is ${MAX_REQUEST_BYTES}`, 'RequestEntityTooLarge');
    }
    const role = classify(document);
    if (role === 'crd') {
      const refused = this.crdFindings(object);
      if (refused.causes.length > 0) return refused;
    }
    const kind = kindOf(object);
    const found = this.admitted(document, object, kind);
    if (typeof found !== 'string') return found;
    return role === 'crd' || role === 'vap' ? `a ${kind.kind} is used to judge the other manifests` : found;
  }

  private crdFindings(crd: KubeObject): ManifestFindings {
    const { kubeVersion, strict } = this.options;
    const { causes, unknownFields } = analyzeCrd(crd, { kubeVersion });
    return { causes: [...(strict ? unknownFields.map((keys) => unknownField(keys)) : []), ...causes] };
  }

  private admitted(document: Document, object: KubeObject, kind: GroupKind): ManifestFindings | string {
    const { catalog, vaps, now } = this;
    const { strict, userInfo, authorizer } = this.options;
    if (!vaps && !catalog.find(kind)) return this.noCrd(kind);
    const write = { object: inNamespace(object, this.options.namespace), subresource: '', userInfo, context: [], now };
    let outcome: ReturnType<typeof admit>;
    try {
      outcome = admit({ crds: (wanted) => catalog.find(wanted), vaps }, write, { authorizer });
    } catch (error) {
      catalog.verify(kind);
      throw error instanceof Error ? new InputError(error.message, document.file, document.locate([])) : error;
    }
    const { result, crd } = outcome;
    const { pruned = [], faults = [] } = crd ?? {};
    const ofVaps = (...actions: string[]): Cause[] =>
      result.violations.filter(({ action }) => actions.includes(action)).map(vapCause);
    const causes = [...(strict ? pruned : []), ...faults, ...ofVaps('deny')];
    if (causes.length === 0 && result.unjudged) {
      throw new InputError(`${objectName(object)}: ${result.unjudged.join('; ')}`, document.file, document.locate([]));
    }
    if (!crd && !(isBuiltIn(kind) ? result.matched.length > 0 : result.violations.some(isPlainDenial)))
      return this.noCrd(kind);
    const warning = (message: string): Cause => ({ reason: 'Warning', field: '', message });
    const warnings = [
      ...(strict ? [] : pruned),
      ...(result.warnings ?? []).filter((text) => !pruned.some(({ message }) => message === text)).map(warning),
      ...ofVaps('warn'),
    ];
    const notes = result.paramsNotFound
      ? [...(result.notes ?? []), ...result.paramsNotFound.map(describeParamsNotFound)]
      : result.notes;
    return { causes, warnings, notes };
  }

  private noCrd(kind: GroupKind): string {
    const name = qualifiedKind(kind);
    return isBuiltIn(kind) ? `${name} is a built-in kind` : `no CRD for ${name}${this.catalog.hint(kind)}`;
  }
}
