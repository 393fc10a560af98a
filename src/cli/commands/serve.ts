import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Logger } from 'pino';
import type { SelfManagedSettings } from '../../commands/serve/index.js';
import {
  deleteReports,
  exampleCommand,
  markPoliciesUnserved,
  Webhook,
  type WebhookSettings,
} from '../../commands/serve/index.js';
import { PolicyStore } from '../../engine/policy/index.js';
import { nameChecks, sameJson } from '../../model/index.js';
import { Cluster, type NamespacedName, runsInPod } from '../../sources/cluster/index.js';
import { findFiles, isManifestOrGzipped } from '../../sources/files/index.js';
import { PolicyFiles } from '../../sources/load/index.js';
import { durationOption } from '../duration.js';
import {
  addPolicyOptions,
  contextFrom,
  contextOption,
  type PolicyOptions,
  repeatable,
  settingsFrom,
} from '../options.js';
import { errorText, print } from '../output.js';
import { createLog, exitAfterFlush, logProcessEvents } from '../server-log.js';

interface ServeOptions extends PolicyOptions {
  host?: string;
  port: number;
  certDir?: string;
  certSecret?: SelfManagedSettings['secret'];
  certName?: string[];
  clusterPolicies?: boolean;
  webhookConfiguration?: string;
  watchConfiguration?: string;
  caOverlap: number;
  clientCa?: string;
  clientName?: string[];
  kubeconfig?: string;
  events: boolean;
  monitor?: NamespacedName;
  lease?: NamespacedName;
  lastGood?: NamespacedName;
  rollout?: string;
  canary?: NamespacedName;
  cleanUp?: boolean;
  scanInterval: number;
  shutdownDelay: number;
  logLevel: string;
}

const CANNOT_START = 2;

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

function parseNamespacedName(text: string): NamespacedName {
  const [namespace, name, ...rest] = text.split('/');
  if (!namespace || !name || rest.length > 0) throw new InvalidArgumentError('Give it as NAMESPACE/NAME.');
  return { namespace, name };
}

export function configure(command: Command): void {
  addPolicyOptions(command);
  command
    .option(
      '--cluster-policies',
      "serve the cluster's StatusPolicy and StatusPolicyOverride objects too; --policy then has no default",
    )
    .option(
      '--last-good <namespace/name>',
      'keep the last good policy files in this ConfigMap, for a restart',
      parseNamespacedName,
    )
    .option('--rollout <id>', 'use --last-good only once a replica with this id has loaded every file')
    .addOption(contextOption())
    .option('--host <address>', 'address to listen on (default: every address in a pod, else 127.0.0.1)')
    .option('--port <number>', 'port to listen on; 0 takes a free one', parsePort, 8443)
    .option('--kubeconfig <file>', "the cluster to use (default: the pod's own; KUBECONFIG is not read)")
    .option('--cert-dir <dir>', 'folder with tls.crt and tls.key; an empty one is filled for localhost')
    .addOption(
      new Option('--cert-secret <namespace/name>', 'issue and renew the certificate, keeping it in this Secret')
        .argParser(parseNamespacedName)
        .conflicts('certDir'),
    )
    .addOption(repeatable('--cert-name <name>', 'with --cert-secret: a name that the API server dials'))
    .option(
      '--webhook-configuration <name>',
      'the configuration to keep: its caBundle with --cert-secret, entries of its own with --cluster-policies',
    )
    .addOption(
      new Option(
        '--watch-configuration <name>',
        'a configuration that is only watched, for the metric webhook_registered',
      ).conflicts('webhookConfiguration'),
    )
    .addOption(
      durationOption('--ca-overlap <duration>', 'with --cert-secret: wait between steps of a CA rotation', '5m'),
    )
    .option('--client-ca <file>', 'require a client certificate from this CA on /validate')
    .addOption(repeatable('--client-name <name>', 'with --client-ca: an allowed common name'))
    .option(
      '--lease <namespace/name>',
      'elect the leader by this Lease (default: that of --monitor, else this replica leads)',
      parseNamespacedName,
    )
    .addOption(
      new Option('--monitor <namespace/name>', 'while holding this Lease, report the stored objects that break a rule')
        .argParser(parseNamespacedName)
        .conflicts('context'),
    )
    .addOption(durationOption('--scan-interval <duration>', 'with --monitor: judge unchanged objects this often', '5m'))
    .option(
      '--canary <namespace/name>',
      'check enforcement with dry runs of this ConfigMap, which must be refused',
      parseNamespacedName,
    )
    .option('--clean-up', 'do not serve: delete the reports of --monitor, and mark --cluster-policies as not in force')
    .option('--no-events', 'write no Kubernetes Events')
    .addOption(durationOption('--shutdown-delay <duration>', 'how long to go on serving after SIGTERM', '3s'))
    .addOption(
      new Option('--log-level <level>', 'least level to log').choices(['info', 'warn', 'error']).default('info'),
    )
    .showHelpAfterError(false)
    .configureOutput({ outputError: (text) => createLog('error').error({ cause: text.trim() }, 'cannot serve') })
    .action(run);
}

function selfManagedFrom(options: ServeOptions): SelfManagedSettings | undefined {
  const { certSecret: secret, certName: names, webhookConfiguration: configuration, caOverlap: overlapMs } = options;
  if (!secret && !names && (!configuration || options.clusterPolicies)) return undefined;
  if (!secret || !names || !configuration) {
    throw new Error('--cert-secret, --cert-name and --webhook-configuration must be given together');
  }
  if (!options.kubeconfig && !runsInPod()) throw new Error('--cert-secret needs a cluster: give --kubeconfig');
  return { secret, names, configuration, overlapMs };
}

function monitorFrom({ monitor: lease, scanInterval, kubeconfig, events }: ServeOptions): WebhookSettings['monitor'] {
  if (!lease) return undefined;
  const inPod = runsInPod();
  // The name is also the value of a label on each report.
  const [mistake] = [lease.namespace, lease.name].flatMap(nameChecks.dns1123Label);
  if (mistake) throw new Error(`--monitor ${lease.namespace}/${lease.name}: ${mistake}`);
  if (!kubeconfig && !inPod) throw new Error('--monitor needs a cluster: give --kubeconfig');
  if (scanInterval < 1000) throw new Error('--scan-interval must be at least 1s');
  return { lease, connect: { kubeconfig, inPod }, scanIntervalMs: scanInterval, events };
}

async function webhookOptions(options: ServeOptions, log: Logger): Promise<WebhookSettings> {
  const { kubeconfig, policy = [], context = [], clientCa, clientName } = options;
  if (clientName && !clientCa) throw new Error('--client-name needs --client-ca');
  if (options.rollout && !options.lastGood) throw new Error('--rollout needs --last-good');
  if ([...policy, ...context].includes('-'))
    throw new Error('serve reloads its files, so it cannot read standard input');
  const inPod = runsInPod();
  const { clusterPolicies, webhookConfiguration, watchConfiguration } = options;
  const { lease = options.monitor, lastGood } = options;
  const needCluster = {
    'cluster-policies': clusterPolicies,
    'watch-configuration': watchConfiguration,
    lease: options.lease,
    'last-good': lastGood,
    canary: options.canary,
  };
  for (const [flag, given] of Object.entries(needCluster))
    if (given && !kubeconfig && !inPod) throw new Error(`--${flag} needs a cluster: give --kubeconfig`);
  if (options.monitor && !sameJson(lease, options.monitor))
    throw new Error('--lease and --monitor must name the same Lease');
  const configuration = webhookConfiguration ?? watchConfiguration;
  const files = policy.length > 0 || !clusterPolicies ? new PolicyFiles(policy) : undefined;
  return {
    log,
    host: options.host ?? (inPod ? undefined : '127.0.0.1'),
    port: options.port,
    store: new PolicyStore(settingsFrom(options), errorText),
    policies: files && { files: () => files.list(), load: () => files.read() },
    lastGood: lastGood && { ...lastGood, rollout: options.rollout },
    clusterPolicies,
    configuration: configuration ? { name: configuration, mayWrite: webhookConfiguration !== undefined } : undefined,
    context:
      context.length > 0
        ? { files: () => findFiles(context, isManifestOrGzipped), load: (selectors) => contextFrom(options, selectors) }
        : undefined,
    events: options.events,
    lease,
    monitor: monitorFrom(options),
    canary: options.canary,
    certDir: options.certDir,
    selfManaged: selfManagedFrom(options),
    clients: clientCa ? { caFile: clientCa, names: clientName ?? [] } : undefined,
    cluster: kubeconfig || inPod ? await Cluster.connect({ kubeconfig, inPod }) : undefined,
  };
}

function nextSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
}

async function run(options: ServeOptions): Promise<void> {
  const log = createLog(options.logLevel);
  logProcessEvents(log);
  // Standard output gets only a hint, which is not worth stopping for.
  process.stdout.removeAllListeners('error').on('error', () => {});
  const status = await (options.cleanUp ? cleanUp : serve)(options, log).then(
    () => 0,
    (error: unknown) => {
      log.error({ cause: errorText(error) }, 'cannot serve');
      return CANNOT_START;
    },
  );
  await exitAfterFlush(status);
}

async function cleanUp({ kubeconfig, monitor, clusterPolicies }: ServeOptions, log: Logger): Promise<void> {
  const inPod = runsInPod();
  if (!monitor && !clusterPolicies) throw new Error('--clean-up needs --monitor or --cluster-policies');
  if (!kubeconfig && !inPod) throw new Error('--clean-up needs a cluster: give --kubeconfig');
  const cluster = await Cluster.connect({ kubeconfig, inPod });
  if (clusterPolicies) await markPoliciesUnserved(cluster, 'Uninstalled');
  if (monitor) await deleteReports(cluster, monitor.name);
  log.info('cleaned up');
}

async function serve(options: ServeOptions, log: Logger): Promise<void> {
  const stopped = nextSignal();
  const settings = await webhookOptions(options, log);
  const webhook = await Webhook.start(settings);
  if (settings.host && !settings.selfManaged && !settings.clients && webhook.certificate) {
    const example = exampleCommand(webhook.policies, webhook.certificate, settings.host, webhook.port);
    if (example) print(['To see a denial, run:', '', example, '']);
  }

  const signal = await stopped;
  log.info({ signal }, 'shutting down');
  webhook.drain();
  // The API server goes on calling a stopping pod until it hears that the endpoint is gone.
  if (signal === 'SIGTERM') await Promise.race([sleep(options.shutdownDelay, undefined, { ref: false }), nextSignal()]);
  await webhook.close();
}
