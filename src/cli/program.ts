import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { applyConfig } from './config.js';
import { guardOutput } from './exit.js';
import { print } from './output.js';

export interface CommandModule {
  /** Adds the command's arguments, options and action. Every action but that of `serve` is a `verdictAction`. */
  configure(command: Command): void;
}

const SUMMARIES = {
  serve: 'run the validating admission webhook',
  check: 'judge one write',
  test: 'run rule test suites, with no cluster',
  lint: 'check CRDs, policies and Argo CD manifests before merge',
  validate: 'tell whether the API server would take these manifests',
  replay: 'judge the writes in an audit log or watch stream',
  watch: "judge a live cluster's history, for a time or while a command runs",
  scan: 'find the stored objects that break a rule now',
  gate: 'wait until a set of objects is really ready',
  export: 'write policies as a webhook configuration, an admission policy or CRD rules',
  init: 'write a first policy and its suite from a CRD, or learn them from a run',
  eval: "show an expression's value, type and cost",
};

export type CommandName = keyof typeof SUMMARIES;

/** Only the command that runs is loaded: the others' dependencies take up to a second to import. */
export async function runProgram(load: (name: CommandName) => CommandModule | Promise<CommandModule>): Promise<void> {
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
  for (const [name, summary] of Object.entries(SUMMARIES)) {
    const command = program.command(name).description(summary);
    if (name === wanted) (await load(name as CommandName)).configure(command);
  }
  await program.parseAsync(args, { from: 'user' });
}
