// Which served versions of a kind have the fields that a policy's rules read.
import {
  below,
  coversGroupKind,
  coversKind,
  type Diagnostic,
  diagnosticAt,
  distinctBy,
  type GroupKind,
  groupBy,
  listed,
  qualifiedKind,
} from '../../../model/index.js';
import type { ResourceModel } from '../../schema/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import type { KnownSchemas } from './kinds.js';
import { mistakesByVersion } from './types.js';

/** A served version, with what the policy reads and that version lacks. */
export interface VersionMistakes {
  version: string;
  mistakes: Diagnostic[];
}

export interface VersionFit extends GroupKind {
  /** In the order of the known schemas. It is empty if each version lacks something that another has. */
  fitting: string[];
  /** The versions that have a status subresource, whether they fit or not. */
  withStatus: string[];
  /** Whether the policy is written for several versions, and so fits them all. */
  readsVersion: boolean;
  /** Each of the others, with what it lacks. */
  unfit: VersionMistakes[];
  /** If the policy is on `/status` and names only versions without it: those that have it, whose writes are not converted. */
  unconverted: VersionMistakes[];
}

const SHAPE_MISTAKES = ['crd-path', 'crd-field', 'crd-type'];

/** Such a policy is written for several versions, and must see each write in the version that it came in. */
function tellsVersionsApart(policy: CompiledPolicy): boolean {
  const expressions = [policy, ...policy.rules].flatMap(({ when, variables }) => [when, ...variables]);
  return [...expressions, ...policy.rules.map(({ condition }) => condition)].some((expression) =>
    expression?.references.some(({ names: [root, first, second] }) =>
      root === 'request' ? second === 'version' : (root === 'object' || root === 'oldObject') && first === 'apiVersion',
    ),
  );
}

const shapeMistakes = (found: Diagnostic[] = []): Diagnostic[] =>
  found.filter(({ code }) => SHAPE_MISTAKES.includes(code));

function unconvertedOf(
  policy: CompiledPolicy,
  versions: readonly ResourceModel[],
  known: KnownSchemas,
): VersionMistakes[] {
  const isOnStatus = (model: ResourceModel): boolean =>
    policy.matches.some((match) => match.subresource === 'status' && coversKind(match, model));
  const named = versions.find(isOnStatus);
  if (!named) return [];
  const withStatus = known.models.filter((one) => one.served !== false && one.hasStatus && coversGroupKind(named, one));
  return (withStatus.some(isOnStatus) ? [] : withStatus).map((model) => ({
    version: model.version,
    mistakes: shapeMistakes(mistakesByVersion(policy, [model, named], known)[0]),
  }));
}

function fitOf(policy: CompiledPolicy, versions: readonly ResourceModel[], known: KnownSchemas): VersionFit {
  const { group, kind } = versions[0] as ResourceModel;
  const readsVersion = tellsVersionsApart(policy);
  const mistakes = versions.length > 1 && !readsVersion ? mistakesByVersion(policy, versions, known) : [];
  const all = versions.map(({ version }, at) => ({
    version,
    mistakes: shapeMistakes(mistakes[at]),
  }));
  return {
    group,
    kind,
    fitting: all.filter((one) => one.mistakes.length === 0).map(({ version }) => version),
    withStatus: versions.filter(({ hasStatus }) => hasStatus).map(({ version }) => version),
    readsVersion,
    unfit: all.filter((one) => one.mistakes.length > 0),
    unconverted: unconvertedOf(policy, versions, known),
  };
}

/**
 * For each known kind that the policy names, the served versions that it matches, by whether it fits them. A mistake that
 * every version shows counts against none.
 */
export function versionFits(policy: CompiledPolicy, known: KnownSchemas): VersionFit[] {
  const matched = known.models.filter(
    (model) => model.served !== false && policy.matches.some((match) => match.kind !== '*' && coversKind(match, model)),
  );
  // The same CRD may be among the inputs twice.
  const distinct = distinctBy(matched, (model) => `${qualifiedKind(model)}/${model.version}`);
  return [...groupBy(distinct, qualifiedKind).values()].map((same) => fitOf(policy, same, known));
}

function unfitVersions(
  { matches, definition }: CompiledPolicy,
  { fitting: [fitting], unfit, ...kind }: VersionFit,
): Diagnostic[] {
  return unfit.map(({ version, mistakes }) => {
    const index = matches.findIndex((match) => match.kind !== '*' && coversKind(match, { ...kind, version }));
    const causes = listed([...new Set(mistakes.map(({ message }) => message))].slice(0, 3));
    const message = `the policy does not fit ${version} of ${qualifiedKind(kind)}, which is served: ${causes}`;
    return {
      ...diagnosticAt('crd-version', below(definition.match.origin, index), message),
      notes: [`a rule cannot judge an object in ${version} by a field that only another version has`],
      help: [
        fitting
          ? `match only "version: ${fitting}"; the API server then converts each write to it`
          : 'write a policy for each version, with "version" in its match; the API server then converts each write for each',
      ],
    };
  });
}

function unconvertedVersions({ matches, definition }: CompiledPolicy, fit: VersionFit): Diagnostic[] {
  const versions = [...new Set(fit.unconverted.map(({ version }) => version))];
  return matches.flatMap((match, index) => {
    if (versions.length === 0 || match.subresource !== 'status' || !coversGroupKind(fit, match)) return [];
    const message = `writes to /status in ${listed(versions)} of ${qualifiedKind(fit)} never reach the policy: ${match.version} has no status subresource`;
    return {
      ...diagnosticAt('crd-version', below(definition.match.origin, index, 'version'), message),
      notes: ['the API server converts a write to /status only to a version that has the subresource too'],
      help: [`write the policy for "version: ${versions[0]}", or give ${match.version} a status subresource`],
    };
  });
}

export function checkVersions(policy: CompiledPolicy, known: KnownSchemas): Diagnostic[] {
  return versionFits(policy, known).flatMap((fit) => [
    ...unfitVersions(policy, fit),
    ...unconvertedVersions(policy, fit),
  ]);
}
