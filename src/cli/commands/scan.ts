import type { Command } from 'commander';
import { Scan, type ScanSummary, type ScanViolation } from '../../commands/scan/index.js';
import { ONLY_GATES } from '../../engine/admission/index.js';
import type { Crd } from '../../engine/crd/index.js';
import { counted, InputError, type KubeVersion, qualifiedKind } from '../../model/index.js';
import type { Line } from '../../report/index.js';
import { scanSummaryLines, scanViolationLine } from '../../report/index.js';
import { displayName } from '../../sources/files/index.js';
import { compileCrdDocument, crdsIn } from '../../sources/load/index.js';
import { addClusterOptions, type ClusterFlags, clusterFrom, scopeFrom } from '../cluster-options.js';
import { parseTimeFlag } from '../duration.js';
import { JsonStream } from '../json-stream.js';
import {
  addPolicyOptions,
  contextFrom,
  contextOption,
  formatOption,
  type PolicyOptions,
  policiesFrom,
  repeatable,
} from '../options.js';
import { drained, print, printMessage } from '../output.js';
import { Progress } from '../progress.js';

interface ScanFlags extends PolicyOptions, ClusterFlags {
  crd?: string[];
  from?: string[];
  context?: string[];
  now?: number;
  allowEmpty?: boolean;
  kubeVersion?: KubeVersion;
  format: keyof typeof PRINTERS;
}

interface ScanPrinter {
  violation(violation: ScanViolation): Line[];
  end(summary: ScanSummary, violations: number): Line[];
}

function jsonPrinter(): ScanPrinter {
  const stream = new JsonStream('violations');
  return { violation: (violation) => stream.add(violation), end: (summary) => stream.end(summary) };
}

const PRINTERS = {
  text: (): ScanPrinter => ({ violation: (violation) => [scanViolationLine(violation)], end: scanSummaryLines }),
  json: jsonPrinter,
};

export function configure(command: Command): void {
  addPolicyOptions(command, 'a built-in policy, a file or a folder (default without --crd: static-pod-rollout)')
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
    .addOption(formatOption(...Object.keys(PRINTERS)))
    .action(run);
}

/** Of two CRDs for one kind, either could be meant. */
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

async function run(flags: ScanFlags): Promise<void> {
  const usesPolicies = !flags.crd || [flags.policy, flags.param, flags.match, flags.action].some(Boolean);
  const policies = usesPolicies ? policiesFrom(flags, { onlyReads: true }).policies : [];
  if (usesPolicies && policies.length === 0) throw new Error(ONLY_GATES);
  const progress = new Progress();
  const scan = new Scan({
    policies,
    crds: crdsFrom(flags),
    context: flags.context && contextFrom(flags),
    from: flags.from ?? (await clusterFrom(flags)),
    scope: scopeFrom(flags),
    now: flags.now ?? Date.now(),
    allowEmpty: flags.allowEmpty,
    onWarning(message) {
      progress.clear();
      printMessage('warning', message);
    },
  });
  const printer = PRINTERS[flags.format]();
  let printed = 0;
  for await (const violations of scan.violations()) {
    if (violations.length > 0) progress.clear();
    print(violations.flatMap(printer.violation));
    printed += violations.length;
    progress.show(`judged ${counted(scan.objects, 'object')}`);
    await drained();
  }
  progress.clear();
  const summary = scan.summary();
  print(printer.end(summary, printed));
  if (printed > 0) process.exitCode = 1;
  else if (summary.incomplete.length > 0) process.exitCode = 2;
}
