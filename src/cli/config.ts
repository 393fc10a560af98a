// The configuration file, `.statusgate.yaml`. Its `lint` section is the linter's to read.
import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import * as v from 'valibot';
import { checkShape, DiagnosticError, InputError, KUBE_VERSIONS, parseKubeVersion } from '../model/index.js';
import { type Document, readDocuments } from '../sources/files/index.js';

export const DEFAULT_CONFIG = '.statusgate.yaml';

export function readConfigFile(named: string | undefined): Document | undefined {
  const file = named ?? (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
  const [document, another] = file === undefined ? [] : readDocuments(file);
  if (another) throw new InputError('a configuration file holds one document', another.file, another.locate([]));
  return document;
}

/** YAML reads an unquoted 1.30 as the number 1.3. */
function versionText(value: unknown): string {
  return typeof value === 'number' && Number(value.toFixed(2)) === value ? value.toFixed(2) : String(value);
}

/** Gives `--kube-version` its value from the configuration file, if the command has that flag and it was not used. */
export function applyConfig(command: Command): void {
  const { kubeVersion, config } = command.opts();
  const wanted = kubeVersion === undefined && command.options.some(({ long }) => long === '--kube-version');
  const document = wanted && readConfigFile(config);
  if (!document) return;
  const version = v.pipe(
    v.unknown(),
    v.transform((value) => parseKubeVersion(versionText(value))),
    v.check((known) => known !== undefined, `must be one of ${KUBE_VERSIONS.join(', ')}`),
  );
  const shape = checkShape(
    v.strictObject({ kubeVersion: v.optional(version), lint: v.optional(v.unknown()) }),
    document,
  );
  if (shape.problems) throw new DiagnosticError(shape.problems);
  command.setOptionValueWithSource('kubeVersion', shape.value.kubeVersion, 'config');
}
