import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  exportApi,
  exportCrd,
  exportVap,
  exportWebhook,
  fittedToVersions,
  omittingOptional,
  type VapOptions,
  type WebhookExportOptions,
} from '../../commands/export/index.js';
import type { CompiledPolicy } from '../../engine/policy/index.js';
import { completed, InputError, type KubeObject, listed, type Outcome } from '../../model/index.js';
import { certificateBlocks } from '../../sources/certs/index.js';
import { displayName, objectOf, readText, stringifyYaml } from '../../sources/files/index.js';
import { compileCrdDocument, findCrd } from '../../sources/load/index.js';
import { verdictAction } from '../exit.js';
import { addPolicyOptions, formatOption, type PolicyOptions, policiesFrom, repeatable } from '../options.js';
import { printDocument, printJson, printNote } from '../output.js';

interface ExportFlags extends PolicyOptions {
  format: 'yaml' | 'json';
  omit?: string[];
}

interface WebhookFlags extends ExportFlags, Pick<WebhookExportOptions, 'name' | 'failurePolicy'> {
  service: WebhookExportOptions['target'];
  url?: WebhookExportOptions['target'];
  caFile?: string;
  crd?: string;
  kubeconfig?: string;
  kubeContext?: string;
  timeout: number;
}

interface CrdFlags extends ExportFlags {
  crd?: string;
  leaveToWebhook?: string[];
  replace?: string[];
}

const DEFAULT_SERVICE = 'statusgate/statusgate:443';

export function configure(command: Command): void {
  const target = (name: string, description: string): Command =>
    addPolicyOptions(command.command(name).description(description)).addOption(formatOption('yaml', 'json'));
  const omit = (): Option => repeatable('--omit <id>', 'leave out a rule or an exemption');

  target('webhook', 'a ValidatingWebhookConfiguration, for use without Helm')
    .option('--name <name>', "the configuration's name", 'statusgate')
    .addOption(
      new Option('--service <namespace/name[:port]>', "the webhook's Service")
        .argParser(parseService)
        .default(parseService(DEFAULT_SERVICE), DEFAULT_SERVICE),
    )
    .addOption(
      new Option('--url <url>', "the webhook's address, in place of a Service")
        .argParser(parseUrl)
        .conflicts('service'),
    )
    .option('--ca-file <file>', "the PEM certificates that the webhook's own is checked against")
    .option(
      '--crd <path>',
      'CRDs of the matched kinds, to register a version that the policies fit (default: those of the cluster)',
    )
    .addOption(
      new Option('--kubeconfig <file>', "else KUBECONFIG, ~/.kube/config, then the pod's service account").conflicts(
        'crd',
      ),
    )
    .addOption(new Option('--kube-context <name>', "the kubeconfig context, as kubectl's --context").conflicts('crd'))
    .addOption(
      new Option('--failure-policy <policy>', 'what becomes of a write while the webhook is down')
        .choices(['Ignore', 'Fail'])
        .default('Ignore'),
    )
    .option('--timeout <seconds>', 'how long the API server waits for the webhook', parseTimeout, 3)
    .action(
      verdictAction(async (options: WebhookFlags) => {
        const { url, service, caFile, timeout: timeoutSeconds } = options;
        const caBundle = caFile === undefined ? undefined : readCertificates(caFile);
        const { policies, notes } = await fittedToVersions(judgingWrites(policiesOf(options)), {
          crd: options.crd,
          cluster: { kubeconfig: options.kubeconfig, context: options.kubeContext },
          kubeVersion: options.kubeVersion,
          hasMatch: options.match !== undefined,
        });
        const configuration = exportWebhook(policies, { ...options, target: url ?? service, caBundle, timeoutSeconds });
        return print([configuration], options, notes);
      }),
    );

  target('vap', 'a ValidatingAdmissionPolicy and its binding')
    .addOption(omit())
    .addOption(
      new Option(
        '--missing-context <verdict>',
        'what becomes of a write while a context object does not exist; required if a rule could then be broken',
      ).choices(['allow', 'deny']),
    )
    .action(
      verdictAction(async (options: ExportFlags & Pick<VapOptions, 'missingContext'>) => {
        const policies = policiesOf(options);
        const { objects, notes } = omittingOptional(policies, options.omit ?? [], (omit) =>
          exportVap(policies, { ...options, omit }),
        );
        return print(objects, options, notes);
      }),
    );

  target('crd', 'a CRD with the rules written into it')
    .argument('[file]', 'the CRD, or - for standard input')
    .option('--crd <file>', 'the same, as check takes it')
    .addOption(omit())
    .addOption(
      repeatable(
        '--leave-to-webhook <id>',
        'check what a CRD can see of this exemption, and let the webhook decide the rest',
      ),
    )
    .addOption(
      repeatable('--replace <id=cel>', "put the rule with this id in place of the CRD's own rule with this text"),
    )
    .action(
      verdictAction(async (file: string | undefined, options: CrdFlags) => {
        const path = file ?? options.crd;
        if (path === undefined || (file && options.crd)) throw new Error('name one CRD: statusgate export crd FILE');
        const policies = policiesOf(options);
        const document = findCrd(
          path,
          policies.flatMap(({ matches }) => matches),
        );
        const { kubeVersion, leaveToWebhook, replace = [] } = options;
        compileCrdDocument(document, { kubeVersion });
        const { crd, notes } = omittingOptional(
          policies,
          options.omit ?? [],
          (omit) => exportCrd(policies, objectOf(document), { omit, leaveToWebhook, replace, kubeVersion }),
          leaveToWebhook,
        );
        return print([crd], options, notes);
      }),
    );

  command
    .command('api')
    .description("statusgate's own CRDs, StatusPolicy and StatusPolicyOverride")
    .addOption(formatOption('yaml', 'json'))
    .action(verdictAction((options: ExportFlags) => print(exportApi(), options)));
}

function policiesOf(options: ExportFlags): readonly CompiledPolicy[] {
  const { policies, gates } = policiesFrom(options);
  if (policies.length === 0) throw new Error('nothing to export: a gate judges no writes');
  for (const { name } of gates) printNote(`${name} is a gate, which judges no writes, so it is not exported`);
  return policies;
}

/** A policy with only `overTime` rules needs no request sent to the webhook. */
function judgingWrites(policies: readonly CompiledPolicy[]): CompiledPolicy[] {
  const names = policies.flatMap(({ overTime }) => overTime.map(({ policy, id }) => `${policy}/${id}`));
  const why = `no request runs the overTime ${names.length === 1 ? 'rule' : 'rules'} ${listed(names)}`;
  const judging = policies.filter(({ rules }) => rules.length > 0);
  if (judging.length === 0) throw new Error(`nothing to export: ${why}`);
  if (judging.length < policies.length) printNote(why);
  return judging;
}

async function print(objects: readonly KubeObject[], { format }: ExportFlags, notes: string[] = []): Promise<Outcome> {
  notes.forEach(printNote);
  if (format === 'yaml') printDocument(objects.map(stringifyYaml).join('---\n'));
  else
    await printJson(
      objects.length === 1 && objects[0] ? objects[0] : { apiVersion: 'v1', kind: 'List', items: objects },
    );
  return completed();
}

function parseService(text: string): WebhookExportOptions['target'] {
  const [, namespace, name, port = '443'] = /^([a-z0-9-]+)\/([a-z0-9-]+)(?::([1-9]\d*))?$/.exec(text) ?? [];
  if (!namespace || !name || Number(port) > 65535)
    throw new InvalidArgumentError('Expected NAMESPACE/NAME or NAMESPACE/NAME:PORT.');
  return { service: { namespace, name, port: Number(port) } };
}

function parseUrl(text: string): WebhookExportOptions['target'] {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' || url.search || url.hash || url.username) {
    throw new InvalidArgumentError('The API server takes only an https URL with no user, query or fragment.');
  }
  if (url.pathname === '/') url.pathname = '/validate';
  return { url: url.href };
}

function parseTimeout(text: string): number {
  const seconds = Number(/^(\d+)s?$/.exec(text)?.[1]);
  if (!(seconds >= 1 && seconds <= 30)) throw new InvalidArgumentError('The API server takes 1 to 30 whole seconds.');
  return seconds;
}

// Only the certificates: a key in the same file must not end up in the cluster.
function readCertificates(path: string): string {
  const certificates = certificateBlocks(readText(path));
  if (certificates.length === 0) throw new InputError('holds no PEM certificate', displayName(path));
  return `${certificates.join('\n')}\n`;
}
