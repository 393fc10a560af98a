import { type Command, Option } from 'commander';
import {
  type AdmitRequest,
  admit,
  type CheckResult,
  defaultSubresource,
  registryOf,
  vapsCover,
} from '../../engine/admission/index.js';
import type { Crd } from '../../engine/crd/index.js';
import type { CompiledSet } from '../../engine/policy/index.js';
import type { VapSet } from '../../engine/vap/index.js';
import {
  InputError,
  isBuiltIn,
  type KubeObject,
  type KubeVersion,
  kindOf,
  printable,
  qualifiedKind,
  sameJson,
} from '../../model/index.js';
import { checkLines } from '../../report/index.js';
import { type Document, displayName, readDocuments } from '../../sources/files/index.js';
import { compileCrdDocument, crdsIn, findCrd, paramCrdsIn, requireFit } from '../../sources/load/index.js';
import { parseTimeFlag } from '../duration.js';
import {
  addPolicyOptions,
  authorizerOption,
  contextFrom,
  contextOption,
  formatOption,
  PIPELINE_HELP,
  type PolicyOptions,
  pipelineFrom,
  printWarnings,
  repeatable,
  typedObjectOf,
} from '../options.js';
import { print, printJson, printMessage } from '../output.js';

interface CheckFlags extends PolicyOptions {
  old?: string;
  delete?: boolean;
  authorizer?: 'allow' | 'deny';
  crd?: string;
  context?: string[];
  subresource?: string;
  user?: string;
  group?: string[];
  now?: number;
  format: 'text' | 'json';
}

export function configure(command: Command): void {
  command
    .argument('<new>', 'the object as written, or - for standard input')
    .option('--old <file>', 'the stored object; without it, the write is a create')
    .addOption(
      new Option('--delete', 'judge the deletion of the object, which only ValidatingAdmissionPolicies see').conflicts([
        'old',
        'subresource',
      ]),
    )
    .option(
      '--crd <file>',
      'run this CRD before the policies, as a cluster does; a folder may have those of params too',
    )
    .option(
      '--subresource <name>',
      'status, or "" for the main resource (default: status, where a policy matches that)',
    );
  addPolicyOptions(command, PIPELINE_HELP)
    .addOption(contextOption())
    .option('--user <name>', 'the writer, as request.userInfo.username')
    .addOption(repeatable('--group <name>', "one of the writer's groups"))
    .addOption(authorizerOption())
    .option('--now <time>', 'the time of the write, in RFC 3339 (default: the present)', parseTimeFlag)
    .addOption(formatOption('text', 'json'))
    .action((path: string, options: CheckFlags) => {
      const result = check(path, options);
      if (options.format === 'json') printJson(result);
      else print(checkLines(result));
      if (!result.allowed) process.exitCode = result.refusedBy ? 1 : 2;
    });
}

function readOne(path: string): { object: KubeObject; document: Document } {
  const [document, another] = readDocuments(path);
  if (!document) throw new InputError('holds no object', displayName(path));
  if (another) throw new InputError('a second object; check judges one write', another.file, another.locate([]));
  return { object: typedObjectOf(document, 'the object'), document };
}

function check(path: string, options: CheckFlags): CheckResult {
  const { policies, vaps } = pipelineFrom(options);
  const { object } = readOne(path);
  const old = options.old === undefined ? undefined : readOne(options.old);
  const [was, is] = [old?.object ?? object, object].map(kindOf).map(qualifiedKind);
  if (old && was !== is) {
    const reason = `the old object is a ${was}, but the new one is a ${is}`;
    throw new InputError(reason, old.document.file, old.document.locate(['kind']));
  }
  const crds = registryOf(options.crd === undefined ? [] : loadCrds(options.crd, policies, vaps, object, options));
  const pipeline = { crds, vaps, policies };
  const write: AdmitRequest = {
    object,
    operation: options.delete ? 'DELETE' : undefined,
    oldObject: old?.object,
    subresource: options.subresource ?? (old ? defaultSubresource(pipeline, object) : ''),
    userInfo: { username: options.user ?? '', groups: options.group ?? [] },
    context: contextFrom(options),
    now: options.now ?? Date.now(),
  };
  const { authorizer } = options;
  const { result, crd, write: seen } = admit(pipeline, write, { explain: true, explainSkips: true, authorizer });
  if (!crd && result.matched.length === 0 && !vapsCover(pipeline, object)) {
    const reasons = (result.skipped ?? []).map(printable);
    throw new Error(['nothing to check: no policy matches this write', ...reasons].join('\n  '));
  }
  const statusIgnored =
    sameJson(seen.object.status, seen.oldObject?.status) && !sameJson(object.status, old?.object.status);
  if (crd?.allowed && statusIgnored && write.subresource === '' && options.subresource === undefined) {
    const hint = old ? '--subresource status' : '--old and --subresource status';
    printMessage('note', `this write does not change the stored status; to judge a status write, add ${hint}`);
  }
  // Someone who names only a CRD did not ask about the default policy.
  return crd?.allowed && !options.policy && result.matched.length === 0 ? { ...result, skipped: [] } : result;
}

/** The CRD of the object, and those of the params. A built-in kind needs none of its own. */
function loadCrds(path: string, set: CompiledSet, vaps: VapSet, object: KubeObject, flags: CheckFlags): Crd[] {
  const options = { kubeVersion: flags.kubeVersion as KubeVersion | undefined };
  const documents = crdsIn(path);
  const ofParams = paramCrdsIn(documents, vaps).map((one) => compileCrdDocument(one, options));
  if (ofParams.length > 0 && isBuiltIn(kindOf(object))) return ofParams;
  const document = findCrd(path, [kindOf(object)], documents);
  const crd = compileCrdDocument(document, options);
  printWarnings(requireFit(set, document));
  return [...ofParams, crd];
}
