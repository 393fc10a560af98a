import {
  below,
  type Diagnostic,
  DiagnosticError,
  diagnosticAt,
  distinctBy,
  isObject,
  type KubeObject,
  type KubeVersion,
  kindOf,
  qualifiedKind,
  type SourceDocument,
  stringAt,
  suggest,
} from '../../../model/index.js';
import { isNamespace, ObjectStore } from '../evaluate/objects.js';
import { RBAC_GROUP } from '../evaluate/rbac.js';
import { isBindingDocument, isVapDocument } from '../format/read.js';
import type { Vap, VapBinding, VapExpression } from '../types.js';
import { compileBinding, compileVap } from './compile.js';

/** ValidatingAdmissionPolicies with their bindings, and the objects that were given with them. */
export class VapSet {
  constructor(
    readonly policies: readonly Vap[],
    readonly bindings: readonly VapBinding[],
    readonly objects: ObjectStore,
    private readonly kubeVersion: KubeVersion | undefined,
  ) {}

  get bound(): Vap[] {
    return this.policies.filter(({ name }) => this.bindings.some(({ policyName }) => policyName === name));
  }

  /** For each policy with no binding, and each binding with no policy. Neither has any effect. */
  get warnings(): Diagnostic[] {
    const names = new Set(this.policies.map(({ name }) => name));
    const bound = new Set(this.bound);
    const unbound = this.policies.filter((vap) => !bound.has(vap));
    const dangling = this.bindings.filter(({ policyName }) => !names.has(policyName));
    return [
      ...unbound.map(({ name, origin }) =>
        diagnosticAt('unbound', below(origin, 'metadata', 'name'), `no binding names ${name}, so it judges nothing`),
      ),
      ...dangling.map(({ policyName, origin }) => {
        const message = `no ValidatingAdmissionPolicy named "${policyName}" was given${suggest(policyName, names)}`;
        return diagnosticAt('unknown-policy', below(origin, 'spec', 'policyName'), message);
      }),
    ];
  }

  /** Whether a policy may read this object: as a param, as a request's Namespace, or through `authorizer`. */
  reads(object: KubeObject): boolean {
    const kind = kindOf(object);
    if (isNamespace(kind) || kind.group === RBAC_GROUP) return this.policies.length > 0;
    return this.policies.some(({ paramKind }) => paramKind && qualifiedKind(paramKind) === qualifiedKind(kind));
  }

  /** The set with other policies, and all else the same. */
  with(policies: readonly Vap[]): VapSet {
    return new VapSet(policies, this.bindings, this.objects, this.kubeVersion);
  }

  /** The set with one expression of `vap` replaced. Undefined if the text does not compile. */
  withExpression(vap: Vap, { origin }: VapExpression, text: string): VapSet | undefined {
    const changed = compileVap(origin.source, { kubeVersion: this.kubeVersion, replacement: { origin, text } }, []);
    return changed && this.with(this.policies.map((one) => (one === vap ? changed : one)));
  }
}

/**
 * Compiles the policies and bindings among these documents, and keeps the other objects that they may read. Throws a
 * DiagnosticError with everything that the API server would refuse.
 */
export function compileVaps(
  sources: readonly SourceDocument[],
  { kubeVersion }: { kubeVersion?: KubeVersion | undefined } = {},
): VapSet {
  const problems: Diagnostic[] = [];
  const policies: Vap[] = [];
  const bindings: VapBinding[] = [];
  for (const source of sources.filter(({ value }) => isVapDocument(value))) {
    if (isBindingDocument(source)) bindings.push(...[compileBinding(source, problems) ?? []].flat());
    else policies.push(...[compileVap(source, { kubeVersion }, problems) ?? []].flat());
  }
  if (problems.length > 0) throw new DiagnosticError(problems);
  // Of two with one name the later counts, as when they are applied in order. Each generated name is another.
  const byName = ({ origin: { source } }: Vap | VapBinding): unknown =>
    stringAt(source.value, 'metadata', 'name') || source;
  const set = new VapSet(distinctBy(policies, byName), distinctBy(bindings, byName), new ObjectStore(), kubeVersion);
  for (const { value } of sources) if (isObject(value) && set.reads(value)) set.objects.add(value);
  return set;
}
