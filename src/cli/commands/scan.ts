import type { Command } from 'commander';
import { runScan } from '../../commands/scan/index.js';
import { ONLY_GATES } from '../../engine/admission/index.js';
import type { Crd } from '../../engine/crd/index.js';
import { counted, InputError, type Outcome, qualifiedKind } from '../../model/index.js';
import { scanSummaryLines, scanViolationLine } from '../../report/index.js';
import { displayName } from '../../sources/files/index.js';
import { compileCrdDocument, crdsIn } from '../../sources/load/index.js';
import { addClusterOptions, type ClusterFlags, clusterFrom, scopeFrom } from '../cluster-options.js';
import { parseTimeFlag } from '../duration.js';
import { verdictAction } from '../exit.js';
import {
  addPolicyOptions,
  contextFrom,
  contextOption,
  formatOption,
  type PolicyOptions,
  policiesFrom,
  repeatable,
  withDefaultForMatch,
} from '../options.js';
import { drained, JsonWriter, print, printWarning } from '../output.js';
import { Progress } from '../progress.js';

interface ScanFlags extends PolicyOptions, ClusterFlags {
  crd?: string[];
  from?: string[];
  now?: number;
  allowEmpty?: boolean;
  format: 'text' | 'json';
}

export function configure(command: Command): void {
  addPolicyOptions(
    command,
    'a built-in policy, a file or a folder (default: conditions and controller-health with --match, none with --crd, else static-pod-rollout)',
  )
    .addOption(repeatable('--crd <path>', 'find the objects that the CRDs in this file or folder would refuse'))
    .addOption(
      repeatable('--from <path>', 'read this list of objects, must-gather folder or - in place of a cluster').conflicts(
        ['kubeconfig', 'kubeContext'],
      ),
    );
  addClusterOptions(command)
    .addOption(contextOption())
    .option('--now <time>', 'the RFC 3339 time that rules see as now, such as when the files were saved', parseTimeFlag)
    .option('--allow-empty', 'pass when there is no object to judge')
    .addOption(formatOption('text', 'json'))
    .action(verdictAction(run));
}

/** Two CRDs for one kind are refused, since either could be meant. */
function crdsFrom({ crd: paths = [], kubeVersion }: ScanFlags): Crd[] {
  const files = new Map<string, string>();
  return paths.flatMap((path) => {
    const documents = crdsIn(path);
    if (documents.length === 0) throw new InputError('holds no CustomResourceDefinition', displayName(path));
    return documents.map((document) => {
      const crd = compileCrdDocument(document, { kubeVersion });
      const kind = qualifiedKind(crd);
      const reason = `a second CRD for ${kind}, after the one in ${files.get(kind)}; give just one`;
      if (files.has(kind)) throw new InputError(reason, document.file, document.locate([]));
      files.set(kind, document.file);
      return crd;
    });
  });
}

async function run(flags: ScanFlags): Promise<Outcome> {
  const usesPolicies = !flags.crd || [flags.policy, flags.param, flags.match, flags.action].some(Boolean);
  const policies = usesPolicies ? policiesFrom(withDefaultForMatch(flags), { onlyReads: true }).policies : [];
  if (usesPolicies && policies.length === 0) throw new Error(ONLY_GATES);
  const progress = new Progress();
  const json = flags.format === 'json' ? new JsonWriter() : undefined;
  await json?.add('violations', []);
  const outcome = await runScan({
    policies,
    crds: crdsFrom(flags),
    context:
      flags.context &&
      contextFrom(
        flags,
        policies.flatMap(({ context }) => Object.values(context)),
      ),
    from: flags.from ?? (await clusterFrom(flags)),
    scope: scopeFrom(flags),
    now: flags.now ?? Date.now(),
    allowEmpty: flags.allowEmpty,
    onWarning(message) {
      progress.clear();
      printWarning(message);
    },
    async onViolations(violations, objects) {
      if (violations.length > 0) progress.clear();
      if (json) await json.add('violations', violations);
      else print(violations.map(scanViolationLine));
      progress.show(`judged ${counted(objects, 'object')}`);
      await drained();
    },
  });
  progress.clear();
  if (json) await json.end(outcome.result);
  else print(scanSummaryLines(outcome.result, outcome.violations));
  return outcome;
}
