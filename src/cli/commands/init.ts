import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { draftForBuiltIn, draftFromCrd, type InitResult, learnFromLogs } from '../../commands/init/index.js';
import { readCrd } from '../../engine/crd/index.js';
import { InputError, type Outcome, suggestOrList } from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import { compileCrdDocument, crdsIn, findCrd } from '../../sources/load/index.js';
import { findLogs } from '../../sources/logs/index.js';
import { verdictAction } from '../exit.js';
import { repeatable } from '../options.js';
import { print, printNote, printWarning } from '../output.js';

interface InitFlags {
  from?: string[];
  kind?: string;
  match?: string[];
  output: string;
}

export function configure(command: Command): void {
  command
    .argument('[crd]', 'a file or folder that holds the CRD, or - for standard input')
    .option('--from <file...>', 'learn rules from the recordings or audit logs of a run in which nothing went wrong')
    .option('--kind <kind>', 'which one, if there are several; by itself, a built-in kind')
    .addOption(
      repeatable('--match <group/kind/resource>', 'with --from and no CRD, a kind to learn (default: all)').conflicts(
        'kind',
      ),
    )
    .option('-o, --output <folder>', 'where to write; no file is overwritten', '.')
    .action(verdictAction(run));
}

async function run(path: string | undefined, flags: InitFlags): Promise<Outcome> {
  const outcome = await policiesFor(path, flags);
  const { policies, notes } = outcome.result;
  const { output } = flags;
  const files = policies.flatMap((policy) => Object.entries(policy.files));
  for (const [name] of files)
    if (existsSync(join(output, name))) throw new InputError('exists already; nothing was written', join(output, name));
  mkdirSync(output, { recursive: true });
  for (const [name, text] of files) writeFileSync(join(output, name), text, { flag: 'wx' });
  notes.forEach(printNote);
  print([
    ...policies.flatMap((policy) => [
      ...Object.keys(policy.files).map((name) => `wrote ${join(output, name)}`),
      `rules: ${policy.ruleIds.join(', ')}`,
    ]),
    `next:  statusgate test ${output} --coverage`,
  ]);
  return outcome;
}

async function policiesFor(path: string | undefined, { from, kind, match }: InitFlags): Promise<Outcome<InitResult>> {
  if (match && (path !== undefined || !from)) throw new Error('--match goes with --from and no CRD');
  const document = path === undefined ? undefined : crdAt(path, kind);
  if (from)
    return learnFromLogs(findLogs(from), {
      crd: document && readCrd(document.value),
      match: kind === undefined ? match : [`*/${kind}/*`],
      onWarning: printWarning,
    });
  if (!document && kind !== undefined) return draftForBuiltIn(kind);
  if (!document) throw new Error('give a CRD, or a recording with --from, or a built-in kind with --kind');
  const drafted = draftFromCrd(readCrd(document.value));
  if (drafted) return drafted;
  const reason = 'the storage version has no `status` in its schema, so there is nothing to guard';
  throw new InputError(reason, document.file, document.locate([]));
}

function crdAt(path: string, kind: string | undefined): Document {
  const crds = crdsIn(path);
  const kinds = crds.map(({ value }) => readCrd(value).kind);
  if (kind === undefined ? kinds.length > 1 : !kinds.includes(kind)) {
    const problem = kind === undefined ? 'holds several CRDs; choose one with --kind' : `holds no CRD for ${kind}`;
    throw new Error(`${path}: ${problem}${suggestOrList(kind ?? '', kinds)}`);
  }
  const chosen = crds.filter((_, index) => kind === undefined || kinds[index] === kind);
  const document = findCrd(path, [], chosen);
  // A CRD that a server takes also has a kind that is safe in a file name.
  compileCrdDocument(document, {});
  return document;
}
