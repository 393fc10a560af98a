import { type Command, InvalidArgumentError, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import {
  type ManifestResult,
  runValidate,
  type SkippedManifest,
  type ValidateOptions,
  type ValidationSummary,
} from '../../commands/validate/index.js';
import { groupBy, type LocatedDiagnostic, type Outcome } from '../../model/index.js';
import {
  githubAnnotations,
  type JunitCase,
  MANIFEST_RULES,
  manifestCase,
  manifestDiagnostics,
  manifestLines,
  manifestSummaryLines,
  renderJunit,
  sarifOf,
} from '../../report/index.js';
import type { Cluster } from '../../sources/cluster/index.js';
import { verdictAction } from '../exit.js';
import { authorizerOption, formatOption, kubeVersionOption, repeatable, userFrom } from '../options.js';
import {
  drained,
  errorText,
  JsonWriter,
  print,
  printDocument,
  printError,
  printJson,
  printNote,
  printWarning,
  printWorkflowCommands,
} from '../output.js';

type PassedOn = 'strict' | 'skip' | 'exclude' | 'ignoreMissingSchemas' | 'substitute' | 'namespace' | 'authorizer';

interface ValidateFlags extends Pick<ValidateOptions, PassedOn | 'kubeVersion'> {
  crd?: string[];
  cluster?: boolean;
  kubeconfig?: string;
  kubeContext?: string;
  user?: string;
  group?: string[];
  allowEmpty?: boolean;
  format: keyof typeof PRINTERS;
}

/** Only SARIF and JUnit hold their results until the end. */
interface ManifestPrinter {
  add(outcome: ManifestResult | SkippedManifest): unknown;
  end(summary: Outcome<ValidationSummary>['result']): unknown;
}

function jsonPrinter(): ManifestPrinter {
  const writer = new JsonWriter();
  return {
    add: (outcome) => writer.add('results', 'skipped' in outcome ? [] : [outcome]),
    async end({ valid, invalid, skipped, skips, incomplete }) {
      await writer.add('results', []);
      await writer.end({ valid, invalid, skipped, skips, errors: incomplete, incomplete });
    },
  };
}

function linePrinter(show: (result: ManifestResult) => void): ManifestPrinter {
  return {
    add: (outcome) => 'skipped' in outcome || show(outcome),
    end: (summary) => print(manifestSummaryLines(summary)),
  };
}

const PRINTERS = {
  text: () => linePrinter((result) => print(manifestLines(result))),
  json: jsonPrinter,
  sarif(): ManifestPrinter {
    const diagnostics: LocatedDiagnostic[] = [];
    return {
      add: (outcome) => 'skipped' in outcome || diagnostics.push(...manifestDiagnostics(outcome)),
      async end(summary) {
        await printJson(sarifOf(diagnostics, MANIFEST_RULES, manifest.version));
        print(manifestSummaryLines(summary), process.stderr);
      },
    };
  },
  github: () => linePrinter((result) => printWorkflowCommands(githubAnnotations(manifestDiagnostics(result)))),
  junit(): ManifestPrinter {
    const cases: JunitCase[] = [];
    return {
      add: (outcome) => cases.push(manifestCase(outcome)),
      end({ incomplete }) {
        for (const message of incomplete) cases.push({ name: 'no verdict', outcome: { kind: 'error', message } });
        const suites = groupBy(cases, ({ file = 'errors' }) => file);
        printDocument(renderJunit('statusgate validate', suites));
      },
    };
  },
};

function addSubstitution(text: string, earlier: Map<string, string> | undefined): Map<string, string> {
  const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('It must be NAME=VALUE, where NAME has only letters, digits and _.');
  return new Map(earlier).set(name, value);
}

export function configure(command: Command): void {
  command
    .argument('<path...>', 'files and folders of manifests, or - for standard input')
    .addOption(repeatable('--crd <path>', 'a file or folder of installed CRDs; those among the manifests are used too'))
    .addOption(repeatable('--skip <kind>', 'leave out a kind, given as Kind or Kind.group'))
    .addOption(repeatable('--exclude <path>', 'leave out a file or folder'))
    .option('--ignore-missing-schemas', 'leave out the kinds that have no CRD')
    .option('--substitute <name=value>', 'fill in a variable, as Flux does; repeatable', addSubstitution)
    .option('--no-strict', 'warn of an unknown field, where kubectl would refuse it')
    .option('-n, --namespace <name>', 'the namespace of the manifests that name none (default: default)')
    .addOption(kubeVersionOption())
    .addOption(formatOption(...Object.keys(PRINTERS)))
    .option(
      '--cluster',
      "use the cluster's version, admission policies and CRDs (only its CRDs, by default, when no CRD or policy is given)",
    )
    .addOption(new Option('--kubeconfig <file>', 'as for kubectl; implies --cluster').implies({ cluster: true }))
    .addOption(
      new Option('--kube-context <name>', "as kubectl's --context; implies --cluster").implies({ cluster: true }),
    )
    .option('--user <name>', 'who creates the objects, for admission policies that ask')
    .addOption(repeatable('--group <name>', "one of that user's groups"))
    .addOption(authorizerOption())
    .option(
      '--allow-empty',
      'for hooks: pass when nothing is judged, pass over files that are not manifests, and look for missing CRDs in the git repository, not in a cluster',
    )
    .action(verdictAction(run));
}

async function run(paths: string[], flags: ValidateFlags, command: Command): Promise<Outcome> {
  // The cluster's own version counts for more than the configuration file's.
  if (flags.cluster && command.getOptionValueSource('kubeVersion') === 'config') delete flags.kubeVersion;
  const { crd = [], allowEmpty = false } = flags;
  const asksCluster = flags.cluster || !(allowEmpty || flags.ignoreMissingSchemas);
  async function connect(): Promise<Cluster> {
    const cluster = await (await import('../cluster-options.js')).clusterFrom(flags);
    if (!flags.cluster) printNote(`no CRD was given, so they are read from ${cluster.server}`);
    return cluster;
  }
  const printer = PRINTERS[flags.format]();
  let lacksSchemas = false;
  const outcome = await runValidate(paths, {
    ...flags,
    crds: crd,
    repositoryCrds: allowEmpty,
    anyFiles: allowEmpty,
    userInfo: userFrom(flags),
    cluster: asksCluster ? { connect, use: flags.cluster ? 'always' : 'ifNoneGiven' } : undefined,
    warn: printWarning,
    describe: errorText,
    onIncomplete: printError,
    async onManifest(manifest) {
      lacksSchemas ||= 'skipped' in manifest && manifest.lacksSchema === true;
      await printer.add(manifest);
      await drained();
    },
  });
  await printer.end(outcome.result);
  if (lacksSchemas && !flags.ignoreMissingSchemas)
    printNote('give CRDs with --crd or --cluster, or leave such kinds out with --ignore-missing-schemas');
  if (outcome.counts.incomplete > 0) printError('some of the input could not be judged');
  return outcome;
}
