import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { startingFiles } from '../../commands/init/index.js';
import { readCrd } from '../../engine/crd/index.js';
import { InputError, suggestOrList } from '../../model/index.js';
import { compileCrdDocument, crdsIn, findCrd } from '../../sources/load/index.js';
import { print } from '../output.js';

interface InitFlags {
  kind?: string;
  output: string;
}

export function configure(command: Command): void {
  command
    .argument('<crd>', 'a file or folder that holds the CRD, or - for standard input')
    .option('--kind <kind>', 'which one, if there are several')
    .option('-o, --output <folder>', 'where to write; no file is overwritten', '.')
    .action(run);
}

function run(path: string, { kind, output }: InitFlags): void {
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
  const starting = startingFiles(readCrd(document.value));
  if (!starting) {
    const reason = 'the storage version has no `status` in its schema, so there is nothing to guard';
    throw new InputError(reason, document.file, document.locate([]));
  }
  const files = Object.entries(starting.files).map(([name, text]) => [join(output, name), text] as const);
  for (const [file] of files) if (existsSync(file)) throw new InputError('exists already; nothing was written', file);
  mkdirSync(output, { recursive: true });
  for (const [file, text] of files) writeFileSync(file, text, { flag: 'wx' });
  print([
    ...files.map(([file]) => `wrote ${file}`),
    `rules: ${starting.ruleIds.join(', ')}`,
    `next:  statusgate test ${output} --coverage`,
  ]);
}
