// `check`: the verdict on one write.
import {
  type AdmitRequest,
  admit,
  admittedForms,
  type CheckResult,
  checkBuiltIn,
  defaultSubresource,
  isJudgedOnMain,
  registryOf,
  vapsCover,
} from '../../engine/admission/index.js';
import type { Crd } from '../../engine/crd/index.js';
import type { PolicySet } from '../../engine/policy/index.js';
import { builtInKind } from '../../engine/schema/index.js';
import type { VapSet } from '../../engine/vap/index.js';
import {
  type Diagnostic,
  InputError,
  isBuiltIn,
  type KubeObject,
  type KubeVersion,
  kindOf,
  Ledger,
  type Outcome,
  printable,
  profileOf,
  qualifiedKind,
  sameJson,
} from '../../model/index.js';
import { type Document, displayName, readDocuments } from '../../sources/files/index.js';
import {
  compileCrdDocument,
  crdsIn,
  findCrd,
  paramCrdsIn,
  requireFit,
  typedObjectOf,
} from '../../sources/load/index.js';

export interface CheckCommandOptions extends Pick<AdmitRequest, 'userInfo' | 'now'> {
  /** Even with no object, it says what there is. */
  context: readonly KubeObject[] | undefined;
  policies: PolicySet;
  vaps: VapSet;
  /** Whether the user named no policy, so that `policies` is the default one. */
  isDefaultPolicy: boolean;
  /** The file of the stored object. */
  old?: string;
  /** A file or folder of CRDs. */
  crd?: string;
  delete?: boolean;
  subresource?: string;
  authorizer?: 'allow' | 'deny';
  kubeVersion?: KubeVersion;
  onWarnings(warnings: readonly Diagnostic[]): void;
  onNote(message: string): void;
}

function readOne(path: string): { object: KubeObject; document: Document } {
  const [document, another] = readDocuments(path);
  if (!document) throw new InputError('holds no object', displayName(path));
  if (another) throw new InputError('a second object; check judges one write', another.file, another.locate([]));
  return { object: typedObjectOf(document, 'the object'), document };
}

/** Judges the write of the object in a file. Throws if no CRD or policy applies to it. */
export function runCheck(path: string, options: CheckCommandOptions): Outcome<CheckResult> {
  const { policies, vaps, userInfo, context, now, authorizer } = options;
  const { object } = readOne(path);
  const old = options.old === undefined ? undefined : readOne(options.old);
  const [was, is] = [old?.object ?? object, object].map(kindOf).map(qualifiedKind);
  if (old && was !== is) {
    const reason = `the old object is a ${was}, but the new one is a ${is}`;
    throw new InputError(reason, old.document.file, old.document.locate(['kind']));
  }
  const crds = registryOf(options.crd === undefined ? [] : loadCrds(options.crd, object, options));
  const pipeline = { crds, vaps, policies };
  const write: AdmitRequest = {
    object,
    operation: options.delete ? 'DELETE' : undefined,
    oldObject: old?.object,
    subresource: options.subresource ?? (old ? defaultSubresource(pipeline, old.object, object) : ''),
    forms: old || options.delete || vaps.policies.length === 0 ? undefined : formsOf(object, options),
    userInfo,
    context,
    now,
  };
  const ledger = new Ledger();
  ledger.found();
  const how = { explain: true, explainSkips: true, authorizer, lacksLists: !context, forAnyUser: true };
  const { result, crd, write: seen } = admit(pipeline, write, how);
  if (!crd && result.matched.length === 0 && !vapsCover(pipeline, object)) {
    const reasons = (result.skipped ?? []).map(printable);
    ledger.outOfScope('another-kind');
    throw ledger.closeEmpty(
      { ...result, allowed: false },
      ['nothing to check: no policy matches this write', ...reasons].join('\n  '),
    );
  }
  const statusIgnored =
    sameJson(seen.object.status, seen.oldObject?.status) && !sameJson(object.status, old?.object.status);
  if (crd?.allowed && statusIgnored && write.subresource === '' && options.subresource === undefined) {
    const hint = old ? '--subresource status' : '--old and --subresource status';
    options.onNote(`this write does not change the stored status; to judge a status write, add ${hint}`);
  }
  if (old && write.subresource && options.subresource === undefined && isJudgedOnMain(pipeline, old.object, object))
    options.onNote('this write goes to /status, which drops its other changes; to judge those, add --subresource ""');
  if (result.refusedBy) ledger.violations++;
  if (result.unjudged) ledger.unjudged(`${displayName(path)}: ${result.unjudged.join('; ')}`);
  else if (result.allowed || result.refusedBy) ledger.judged();
  // Someone who names only a CRD did not ask why the default policy was skipped.
  const onlyCrd = crd?.allowed && options.isDefaultPolicy && result.matched.length === 0;
  return ledger.close(onlyCrd ? { ...result, skipped: [] } : result);
}

/** What a new object of a built-in kind becomes. One that does not fit its schema is a sketch, and is judged as written. */
function formsOf(object: KubeObject, { kubeVersion, context }: CheckCommandOptions): KubeObject[] | undefined {
  const kind = builtInKind(kindOf(object), kubeVersion);
  if (!kind) return undefined;
  const profile = profileOf(kubeVersion);
  const decoded = checkBuiltIn(object, kind, profile);
  if (decoded.faults.length + decoded.pruned.length > 0) return undefined;
  const limitRanges = (context ?? []).some((one) => one.kind === 'LimitRange');
  return admittedForms(decoded.object, kind, profile, limitRanges);
}

/** The CRD of the object, and those of the params. A built-in kind needs none of its own. */
function loadCrds(
  path: string,
  object: KubeObject,
  { policies, vaps, kubeVersion, onWarnings }: CheckCommandOptions,
): Crd[] {
  const documents = crdsIn(path);
  const ofParams = paramCrdsIn(documents, vaps).map((one) => compileCrdDocument(one, { kubeVersion }));
  if (ofParams.length > 0 && isBuiltIn(kindOf(object))) return ofParams;
  const document = findCrd(path, [kindOf(object)], documents);
  const crd = compileCrdDocument(document, { kubeVersion });
  onWarnings(requireFit(policies, crd.model.versions));
  return [...ofParams, crd];
}
