// The outcome for one document, which may be kept in a form that is not yet the one that is applied.
import { MAX_REQUEST_BYTES } from '../../engine/schema/index.js';
import {
  InputError,
  isObject,
  type KubeObject,
  kindOf,
  objectName,
  qualifiedKind,
  stringAt,
  stringifyJson,
  valueAt,
} from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import { classify } from '../../sources/load/index.js';
import { type KeyedCause, type ManifestFindings, type OfflineServer, refusal, type SkipReason } from './findings.js';
import {
  type FluxBuild,
  holdsCiphertext,
  isEncrypted,
  type Substitutions,
  substituted,
  takesSubstitution,
  variableIn,
} from './flux.js';
import { type KustomizeRole, mayCure } from './kustomize.js';
import type { LocatedCause, ManifestOutcome, ManifestResult } from './types.js';

const IN_ARRAY = 'kubectl takes no array of manifests; make them the items of a List, or documents of their own';
const STRAY = 'this document is not a Kubernetes object, so kubectl refuses the file';

export const NOT_AN_OBJECT: SkipReason = { skipped: 'not a Kubernetes object', outOfScope: 'another-kind' };
export const KUSTOMIZE_INPUT: SkipReason = {
  skipped: 'read by kustomize, and not applied as it stands',
  outOfScope: 'another-kind',
};
const ENCRYPTED: SkipReason = {
  skipped: 'encrypted with sops; what is not encrypted was checked',
  outOfScope: 'left-out-by-user',
};

export interface ManifestOptions {
  /** The kinds to leave out, each as `Kind` or `Kind.group`. */
  skip?: readonly string[] | undefined;
  /** With any, each manifest is judged as Flux would apply it. */
  substitute?: Substitutions | undefined;
}

/** Why a document is no manifest to judge, if it is none. It takes no schema to tell. */
export function leftOut(
  document: Document,
  role: KustomizeRole | undefined,
  { skip }: ManifestOptions,
): SkipReason | undefined {
  const { value } = document;
  if (role === 'input') return KUSTOMIZE_INPUT;
  if (!isObject(value)) return NOT_AN_OBJECT;
  const kind = kindOf(value);
  if (skip?.includes(kind.kind) || skip?.includes(qualifiedKind(kind)))
    return { skipped: `${qualifiedKind(kind)} is left out by --skip`, outOfScope: 'left-out-by-user' };
  const isLocal =
    (stringAt(value, 'metadata', 'annotations', 'config.kubernetes.io/local-config') ?? 'false') !== 'false';
  if (isLocal || kind.group === 'kustomize.config.k8s.io') return KUSTOMIZE_INPUT;
  if (isEncrypted(value) && holdsCiphertext(value.kind)) return ENCRYPTED;
  const [missing, also] = ['apiVersion', 'kind'].filter((key) => !stringAt(value, key));
  // A kubeconfig is `Config` of `v1`.
  const isBare = !isObject(value.metadata) && (missing || qualifiedKind(kind) === 'Config');
  return also || isBare ? NOT_AN_OBJECT : undefined;
}

/** The findings without the causes that `isUnsure` picks. */
function without(found: ManifestFindings, isUnsure: (cause: KeyedCause) => unknown): ManifestFindings {
  return { ...found, causes: found.causes.filter((cause) => cause.isUnknownField || !isUnsure(cause)) };
}

/** An invalid manifest counts for more than one with no verdict, and that for more than a valid one. */
function gravity(found: ManifestFindings | SkipReason): number {
  if ('skipped' in found) return 1;
  return found.causes.length > 0 ? 2 : Number(found.doubt !== undefined);
}

/** Where a manifest is kept. `text` is that of the part of the file that holds it. */
interface ManifestOrigin {
  file: string;
  text: string;
  role: KustomizeRole | undefined;
  /** Why kubectl would not read the file as it is read here. */
  fault: InputError | undefined;
  /** A file with none, such as a chart's values, is not meant for kubectl. */
  holdsManifest(): boolean;
}

export class ManifestJudge {
  constructor(
    private readonly server: OfflineServer,
    /** It is called only for a manifest that has a variable or a fault. */
    private readonly flux: (file: string) => FluxBuild,
    private readonly options: ManifestOptions,
  ) {}

  validate(document: Document, origin: ManifestOrigin): ManifestOutcome[] {
    const { value, file, locate } = document;
    const namespace = stringAt(value, 'metadata', 'namespace');
    const place = {
      file,
      line: locate([]).line,
      kind: stringAt(value, 'kind') ?? '',
      name: stringAt(value, 'metadata', 'name') ?? stringAt(value, 'metadata', 'generateName') ?? '',
      ...(namespace && { namespace }),
    };
    const unjudged = (error: unknown): ManifestOutcome[] => [
      { error, isDocument: true },
      { ...place, skipped: 'could not be judged' },
    ];
    let found: ManifestFindings | SkipReason;
    try {
      const reason = leftOut(document, origin.role, this.options);
      if (reason === NOT_AN_OBJECT && origin.holdsManifest()) found = refusal(STRAY);
      else found = reason ?? (document.inArray ? refusal(IN_ARRAY) : this.findings(value as KubeObject, origin));
    } catch (error) {
      return unjudged(error);
    }
    if ('skipped' in found) {
      const isOurs = !found.outOfScope && ['policy', 'suite'].includes(classify(document));
      if (isOurs)
        return [{ ...place, skipped: 'a file of statusgate, which `lint` checks', outOfScope: 'another-kind' }];
      if (found.outOfScope) return [{ ...place, ...found }];
      return [
        { error: new InputError(found.skipped, file, locate([])), isDocument: true, sharedCause: found.skipped },
        { ...place, ...found },
      ];
    }
    const { checked, causes, warnings = [], notes = [], doubt } = found;
    if (causes.length === 0 && doubt)
      return unjudged(new InputError(`${objectName(value as KubeObject)}: ${doubt}`, file, locate([])));
    const located = ({ reason, field, message, keys = [] }: KeyedCause): LocatedCause => ({
      reason,
      field,
      message,
      ...locate(keys, 'key'),
    });
    const allowed = causes.length === 0;
    const result: ManifestResult = Object.assign(place, { allowed, checked, causes: causes.map(located) });
    if (warnings.length > 0) result.warnings = warnings.map(located);
    if (notes.length > 0) result.notes = notes;
    return [result];
  }

  private findings(object: KubeObject, origin: ManifestOrigin): ManifestFindings | SkipReason {
    const { file, text, role, fault } = origin;
    if (fault) throw fault;
    const missing = ['apiVersion', 'kind'].find((key) => !stringAt(object, key));
    if (missing) return refusal(`${missing} not set`);
    // Go writes some characters as six bytes.
    if (text.length > MAX_REQUEST_BYTES / 6 && Buffer.byteLength(stringifyJson(object)) > MAX_REQUEST_BYTES) {
      return refusal(`Request entity too large: limit is ${MAX_REQUEST_BYTES}`, 'RequestEntityTooLarge');
    }
    if (isEncrypted(object)) return this.encrypted(object, origin);
    const found =
      text.includes('${') && takesSubstitution(object) ? this.withVariables(object, file) : this.server.create(object);
    if ('skipped' in found || found.causes.length === 0) return found;
    const keys = new Set([...(typeof role === 'object' ? role : []), ...this.flux(file).changes]);
    const curable = keys.size > 0 && found.causes.find((cause) => mayCure(keys, cause));
    if (!curable) return found;
    const { reason, field, message } = curable;
    const doubt =
      reason === 'FieldValueRequired'
        ? `it lacks ${field}, which a kustomization may add`
        : `a kustomization may change it, but as it stands: ${field && `${field}: `}${message}`;
    return {
      ...without(found, (cause) => mayCure(keys, cause) || cause.field === '<nil>'),
      doubt: `${doubt}; validate what kustomize builds`,
    };
  }

  private encrypted({ sops: _, ...object }: KubeObject, origin: ManifestOrigin): ManifestFindings | SkipReason {
    const found = this.findings(object, origin);
    if ('skipped' in found) return found;
    const sure = without(found, ({ keys = [] }) => holdsCiphertext(valueAt(object, keys)));
    return sure.causes.length > 0 ? sure : ENCRYPTED;
  }

  /** Unless Flux is known to fill it in, a `${NAME}` may be meant for a shell, so a manifest that is valid as written is left so. */
  private withVariables(written: KubeObject, file: string): ManifestFindings | SkipReason {
    const { substitute = [] } = this.options;
    const { certain, possible } = this.flux(file);
    const filledIn = (variables: Substitutions): ManifestFindings | SkipReason =>
      this.createFilled(substituted(written, new Map([...variables, ...substitute])));
    if (certain.length > 0) return certain.map(filledIn).reduce((a, b) => (gravity(b) > gravity(a) ? b : a));
    const found = this.options.substitute?.size ? undefined : this.server.create(written);
    return found && ('skipped' in found || found.causes.length === 0) ? found : filledIn(possible);
  }

  private createFilled(object: KubeObject): ManifestFindings | SkipReason {
    const found = this.server.create(object);
    if ('skipped' in found) return found;
    const variableAt = ({ keys = [] }: KeyedCause): string | undefined => variableIn(valueAt(object, keys));
    const name = found.causes.map(variableAt).find(Boolean);
    if (!name) return found;
    return {
      ...without(found, variableAt),
      doubt: `\${${name}} has no value; give one with --substitute ${name}=VALUE`,
    };
  }
}
