// The options that several commands share, and what they stand for.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { impersonated } from '../engine/admission/index.js';
import type { ContextSelector, PolicySet, Settings } from '../engine/policy/index.js';
import { oneOfEachName } from '../engine/store/index.js';
import type { VapSet } from '../engine/vap/index.js';
import {
  DEFAULT_KUBE_VERSION,
  KUBE_VERSIONS,
  type KubeObject,
  type KubeVersion,
  parseKubeVersion,
} from '../model/index.js';
import { loadPipeline, loadPolicySet, readTypedObjects } from '../sources/load/index.js';
import { printWarning } from './output.js';

export interface PolicyOptions {
  policy?: string[];
  param?: string[];
  match?: string[];
  action?: string[];
  kubeVersion?: KubeVersion;
  context?: string[];
}

const POLICY_HELP = 'a built-in policy, a file or a folder (default: static-pod-rollout)';
export const MAY_HOLD_VAPS = 'it may hold ValidatingAdmissionPolicies, with their bindings and params';
export const PIPELINE_HELP: string = `${POLICY_HELP}; ${MAY_HOLD_VAPS}`;
export const HISTORY_POLICY_HELP =
  'a built-in policy, a file or a folder (default: conditions and controller-health with --match, else static-pod-rollout)';

/** An empty `--user`, as from a variable that is not set, names nobody. */
export function userFrom({ user, group }: { user?: string; group?: string[] }): KubeObject | undefined {
  return user || group ? impersonated(user, group) : undefined;
}

/** With `--match` and no `--policy`, the built-in policies that suit any kind. */
export function withDefaultForMatch(options: PolicyOptions): PolicyOptions {
  return options.match && !options.policy ? { ...options, policy: ['conditions', 'controller-health'] } : options;
}

/** An option that may be given several times. Its value is the list of them, or `undefined`. */
export function repeatable(flags: string, description: string): Option {
  return new Option(flags, `${description}; repeatable`).argParser((value, earlier: string[] = []) => [
    ...earlier,
    value,
  ]);
}

export function addPolicyOptions(command: Command, policyHelp: string = POLICY_HELP): Command {
  return command
    .addOption(repeatable('--policy <name|path>', policyHelp))
    .addOption(repeatable('--param <name=value>', "set one of a policy's params"))
    .addOption(repeatable('--match <group/kind/resource>', 'a kind for the policies that have no match'))
    .addOption(repeatable('--action <[rule=]action>', 'deny, warn or audit, for one rule or for all'))
    .addOption(kubeVersionOption());
}

export function kubeVersionOption(): Option {
  return new Option(
    '--kube-version <version>',
    `the Kubernetes version to judge as: ${KUBE_VERSIONS.join(', ')} (default: kubeVersion in .statusgate.yaml, or ${DEFAULT_KUBE_VERSION})`,
  ).argParser((text) => {
    const version = parseKubeVersion(text);
    if (!version) throw new InvalidArgumentError(`Allowed choices are ${KUBE_VERSIONS.join(', ')}.`);
    return version;
  });
}

/** The first format is the default. */
export function formatOption(...formats: string[]): Option {
  return new Option('--format <format>', 'how to print the result').choices(formats).default(formats[0]);
}

export function contextOption(): Option {
  return repeatable('--context <file>', 'objects that rules read as context, from a file or folder');
}

export function authorizerOption(): Option {
  const help = "the answer to a ValidatingAdmissionPolicy's authorizer checks (default: by the RBAC objects given)";
  return new Option('--authorizer <answer>', help).choices(['allow', 'deny']);
}

export function settingsFrom({ param = [], match, action, kubeVersion }: PolicyOptions): Settings {
  const params = param.map((text) => {
    const split = text.indexOf('=');
    if (split < 1) throw new Error(`--param ${text}: expected NAME=VALUE`);
    return [text.slice(0, split), text.slice(split + 1)];
  });
  return { params: Object.fromEntries(params), match, actions: action, kubeVersion };
}

/** Takes `--match` when no other policy does. The stale overwrite is judged on each matched kind, and needs no CEL. */
const LAG_KINDS: KubeObject = {
  apiVersion: 'statusgate.dev/v1',
  kind: 'StatusPolicy',
  metadata: { name: 'lag-kinds' },
  spec: { action: 'warn', rules: [{ id: 'matched', rule: 'true', message: 'is matched for --lag' }] },
};

const leavesMatchUnused = ({ warnings }: PolicySet): boolean =>
  warnings.some(({ code, args }) => code === 'setting' && args?.option === 'match');

/** A command that only reads is in the way of no write. */
const warningsOf = ({ warnings }: PolicySet, onlyReads: boolean): PolicySet['warnings'] =>
  warnings.filter(({ code }) => !onlyReads || code !== 'risky-match');

/** Loads the policies that the options name, and prints their warnings to standard error. */
export function policiesFrom(options: PolicyOptions, { onlyReads = false, isLagged = false } = {}): PolicySet {
  const [paths, settings] = [options.policy ?? [], settingsFrom(options)];
  let set = loadPolicySet(paths, settings);
  if (isLagged && leavesMatchUnused(set)) set = loadPolicySet([...paths, LAG_KINDS], settings);
  warningsOf(set, onlyReads).forEach(printWarning);
  return set;
}

/** Like `policiesFrom`, with the ValidatingAdmissionPolicies at the same paths. */
export function pipelineFrom(
  options: PolicyOptions,
  { onlyReads = false, isLagged = false } = {},
): { policies: PolicySet; vaps: VapSet } {
  const [paths, settings] = [options.policy ?? [], settingsFrom(options)];
  let { policies, vaps } = loadPipeline(paths, settings);
  if (isLagged && leavesMatchUnused(policies)) ({ policies, vaps } = loadPipeline(paths, settings, [LAG_KINDS]));
  [...warningsOf(policies, onlyReads), ...vaps.warnings].forEach(printWarning);
  return { policies, vaps };
}

export function contextFrom({ context = [] }: PolicyOptions, selectors: readonly ContextSelector[]): KubeObject[] {
  return oneOfEachName(readTypedObjects(context, 'a context object', selectors));
}
