// The flags of the commands that read a cluster: which one, and which of its objects.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type ObjectScope, parseSelector, type Selector } from '../model/index.js';
import { Cluster } from '../sources/cluster/index.js';
import { repeatable } from './options.js';

export interface ClusterFlags {
  namespace?: string;
  selector?: Selector;
  excludeNamespace?: string[];
  kubeconfig?: string;
  kubeContext?: string;
}

export function addClusterOptions(command: Command): Command {
  return command
    .option('-n, --namespace <name>', 'judge only this namespace')
    .addOption(new Option('-A, --all-namespaces', 'judge every namespace (the default)').conflicts('namespace'))
    .addOption(repeatable('--exclude-namespace <names>', 'leave out these namespaces, separated by commas'))
    .option('-l, --selector <selector>', 'judge only the objects with these labels', readSelector)
    .option('--kubeconfig <file>', "else KUBECONFIG, ~/.kube/config, then the pod's service account")
    .option('--kube-context <name>', "the kubeconfig context, as kubectl's --context");
}

function readSelector(text: string): Selector {
  const selector = parseSelector(text);
  if (typeof selector === 'string') throw new InvalidArgumentError(`${selector}.`);
  return selector;
}

export function scopeFrom({ namespace, selector, excludeNamespace }: ClusterFlags): ObjectScope {
  const excludedNamespaces = excludeNamespace?.flatMap((names) => names.split(',').map((name) => name.trim()));
  return { namespace, selector, excludedNamespaces };
}

export function clusterFrom({ kubeconfig, kubeContext }: ClusterFlags): Promise<Cluster> {
  return Cluster.connect({ kubeconfig, context: kubeContext });
}
