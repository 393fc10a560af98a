import { type Command, Option } from 'commander';
import { runCheck } from '../../commands/check/index.js';
import type { Outcome } from '../../model/index.js';
import { checkLines } from '../../report/index.js';
import { parseTimeFlag } from '../duration.js';
import { outcomeFor, verdictAction } from '../exit.js';
import {
  addPolicyOptions,
  authorizerOption,
  contextFrom,
  contextOption,
  formatOption,
  PIPELINE_HELP,
  type PolicyOptions,
  pipelineFrom,
  repeatable,
  userFrom,
} from '../options.js';
import { print, printJson, printNote, printWarning } from '../output.js';

interface CheckFlags extends PolicyOptions {
  old?: string;
  delete?: boolean;
  authorizer?: 'allow' | 'deny';
  crd?: string;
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
      'status, or "" for the main resource (default: status, where a policy matches that, unless only the rest changes)',
    );
  addPolicyOptions(command, PIPELINE_HELP)
    .addOption(contextOption())
    .option('--user <name>', 'the writer, as request.userInfo.username')
    .addOption(repeatable('--group <name>', "one of the writer's groups"))
    .addOption(authorizerOption())
    .option('--now <time>', 'the time of the write, in RFC 3339 (default: the present)', parseTimeFlag)
    .addOption(formatOption('text', 'json'))
    .action(verdictAction(run));
}

async function run(path: string, flags: CheckFlags): Promise<Outcome> {
  const outcome = await outcomeFor(flags.format, () => {
    const pipeline = pipelineFrom(flags);
    return runCheck(path, {
      ...flags,
      ...pipeline,
      isDefaultPolicy: !flags.policy,
      userInfo: userFrom(flags),
      context: flags.context && contextFrom(flags, pipeline.policies.contextSelectors),
      now: flags.now ?? Date.now(),
      onWarnings: (warnings) => warnings.forEach(printWarning),
      onNote: printNote,
    });
  });
  if (flags.format === 'json') await printJson(outcome.result);
  else print(checkLines(outcome.result));
  return outcome;
}
