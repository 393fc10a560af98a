// The lint section of a configuration file: which checks to turn on or off, which changes to accept, and why.
import { dirname, relative, resolve, sep } from 'node:path';
import * as v from 'valibot';
import { checkShape, DiagnosticError, diagnosticAt, suggest } from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import { CHECKS } from './checks/index.js';

const text = v.pipe(v.string(), v.regex(/\S/, 'must not be blank'));
const waiverSchema = v.strictObject({
  check: text,
  reason: text,
  files: v.optional(v.array(text)),
  crd: v.optional(text),
  version: v.optional(text),
  path: v.optional(text),
  rule: v.optional(text),
});
const configSchema = v.strictObject({
  kubeVersion: v.optional(v.unknown()),
  lint: v.optional(
    v.strictObject({
      enable: v.optional(v.array(text), []),
      disable: v.optional(v.array(waiverSchema), []),
      accept: v.optional(v.array(v.strictObject({ id: text, reason: text })), []),
      exclude: v.optional(v.array(text), []),
      alphaBreaks: v.optional(v.picklist(['error', 'warning']), 'error'),
    }),
    {},
  ),
});

/** Its file and folder names are absolute. */
export type LintConfig = v.InferOutput<typeof configSchema>['lint'];

export const NO_CONFIG: LintConfig = v.parse(configSchema, {}).lint;

export function unknownCheck(id: string): string | undefined {
  return CHECKS.has(id) ? undefined : `there is no check "${id}"${suggest(id, CHECKS.keys())}`;
}

/** Throws an error with a line for each mistake. */
export function readConfig(source: Document): LintConfig {
  const shape = checkShape(configSchema, source);
  if (shape.problems) throw new DiagnosticError(shape.problems);
  const { enable, disable, exclude } = shape.value.lint;
  const cannotDisable = (id: string): string | undefined =>
    id.startsWith('server/') ? `${id} cannot be turned off: the API server would still refuse the CRD` : undefined;
  const problems = [
    ...enable.map((id, index) => [unknownCheck(id), 'enable', index] as const),
    ...disable.map(
      ({ check }, index) => [unknownCheck(check) ?? cannotDisable(check), 'disable', index, 'check'] as const,
    ),
  ].flatMap(([mistake, ...keys]) =>
    mistake ? [diagnosticAt('config', { source, path: ['lint', ...keys] }, mistake)] : [],
  );
  if (problems.length > 0) throw new DiagnosticError(problems);
  const absolute = (name: string): string => resolve(dirname(source.file), name);
  const waivers = disable.map((entry) => ({ ...entry, files: entry.files?.map(absolute) }));
  return { ...shape.value.lint, disable: waivers, exclude: exclude.map(absolute) };
}

export function isWithin(file: string, places: readonly string[]): boolean {
  return places.some((place) => relative(place, file).split(sep)[0] !== '..');
}

export function isOn(code: string, { enable }: LintConfig): boolean {
  return !CHECKS.get(code)?.optIn || enable.includes(code);
}
