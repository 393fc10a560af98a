import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { applyConfig } from './config.js';
import { guardOutput } from './exit.js';
import { print } from './output.js';

interface CommandModule {
  /** Adds the command's arguments, options and action. Every action but that of `serve` is a `verdictAction`. */
  configure(command: Command): void;
}

const COMMANDS: Record<string, [summary: string, load: () => Promise<CommandModule>]> = {
  serve: ['run the validating admission webhook', () => import('./commands/serve.js')],
  check: ['judge one write', () => import('./commands/check.js')],
  test: ['run rule test suites, with no cluster', () => import('./commands/test.js')],
  lint: ['check CRDs, policies and Argo CD manifests before merge', () => import('./commands/lint.js')],
  validate: ['tell whether the API server would take these manifests', () => import('./commands/validate.js')],
  replay: ['judge the writes in an audit log or watch stream', () => import('./commands/replay.js')],
  watch: ["judge a live cluster's history, for a time or while a command runs", () => import('./commands/watch.js')],
  scan: ['find the stored objects that break a rule now', () => import('./commands/scan.js')],
  gate: ['wait until a set of objects is really ready', () => import('./commands/gate.js')],
  export: [
    'write policies as a webhook configuration, an admission policy or CRD rules',
    () => import('./commands/export.js'),
  ],
  init: ['write a first policy and its suite from a CRD, or learn them from a run', () => import('./commands/init.js')],
  eval: ["show an expression's value, type and cost", () => import('./commands/eval.js')],
};

/** Only the command that runs is loaded: the others' dependencies take up to a second to import. */
export async function runProgram(): Promise<void> {
  guardOutput();
  const program = new Command('statusgate')
    .description("Keeps Kubernetes controllers from writing a status that can't be true.")
    .version(manifest.version)
    .showHelpAfterError('(add --help for usage)')
    .configureOutput({ outputError: (text) => print(text.trimEnd().split('\n'), process.stderr) })
    .hook('preAction', (_program, command) => applyConfig(command))
    .exitOverride();
  const args = process.argv.slice(2);
  const wanted = args[0] === 'help' ? args[1] : args[0];
  for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (name === wanted) (await load()).configure(command);
  }
  await program.parseAsync(args, { from: 'user' });
}
