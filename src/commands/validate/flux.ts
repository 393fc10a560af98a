// What Flux does to a manifest before it applies it: it patches it, fills in `${NAME}`, and decrypts with sops.
import { resolve } from 'node:path';
import {
  fieldOf,
  InputError,
  isObject,
  type KubeObject,
  kindOf,
  listAt,
  qualifiedKind,
  stringAt,
  valueAt,
} from '../../model/index.js';
import { type Document, parseYaml } from '../../sources/files/index.js';
import { fluxFolder, fluxKeys, type Kustomizations } from './kustomize.js';

export type Substitutions = ReadonlyMap<string, string>;

export const FLUX_GROUP = /kustomize\.toolkit/;
const OPT_OUT = 'kustomize.toolkit.fluxcd.io/substitute';
/** `$$` is a plain `$`. A default may hold one more variable. */
const VARIABLE = /\$\$(?=\{)|\$\{([A-Za-z_]\w*)((?:[^{}$\n]|\$\{\w+\})*)\}/g;
/** A string that kustomize writes with no quotes, so that YAML gives a type to whatever is put in its place. */
const UNQUOTED = /^[$\w](?!.*(?:: | #|\n))/s;

/** Undefined if the value is not known, or the operator is not. */
function expansion(value: string | undefined, operator: string, known: Substitutions): string | undefined {
  const fallback = /^(?::=|:-|=)(.*)/.exec(operator)?.[1];
  if (fallback !== undefined) return value || filled(fallback, known);
  if (value === undefined || operator === '') return value;
  const [, from, length] = /^:(\d+)(?::(\d+))?$/.exec(operator) ?? [];
  if (from) return value.slice(Number(from)).slice(0, length === undefined ? undefined : Number(length));
  const [, all, old, replacement = ''] = /^\/(\/?)([^/#%][^/]*)\/(.*)$/.exec(operator) ?? [];
  return old && value[all ? 'replaceAll' : 'replace'](old, () => replacement);
}

function filled(text: string, known: Substitutions): string {
  return text.replace(VARIABLE, (whole, name?: string, operator?: string) =>
    name === undefined ? '$' : (expansion(known.get(name), operator ?? '', known) ?? whole),
  );
}

function substitutedValue(value: unknown, known: Substitutions): unknown {
  if (Array.isArray(value)) return value.map((item) => substitutedValue(item, known));
  if (isObject(value)) {
    const entries = Object.entries(value);
    return Object.fromEntries(entries.map(([key, field]) => [filled(key, known), substitutedValue(field, known)]));
  }
  if (typeof value !== 'string') return value;
  const text = filled(value, known);
  if (text === value || !UNQUOTED.test(value)) return text;
  try {
    return parseYaml(text);
  } catch (error) {
    if (error instanceof InputError) return text;
    throw error;
  }
}

export function takesSubstitution(object: KubeObject): boolean {
  return ['labels', 'annotations'].every((map) => valueAt(object, ['metadata', map, OPT_OUT]) !== 'disabled');
}

/** A variable with no value and no default stays as it is written. */
export function substituted(object: KubeObject, known: Substitutions): KubeObject {
  return substitutedValue(object, known) as KubeObject;
}

/** The first match among the keys and the strings at or below a value. */
function search(value: unknown, pattern: RegExp): string | undefined {
  if (typeof value === 'string') return pattern.exec(value)?.[0];
  for (const member of typeof value === 'object' && value ? Object.entries(value).flat() : []) {
    const found = search(member, pattern);
    if (found) return found;
  }
  return undefined;
}

/** The name of the first variable at or below a value. */
export function variableIn(value: unknown): string | undefined {
  return search(value, /(?<=\$\{)[A-Za-z_]\w*/);
}

export function holdsCiphertext(value: unknown): boolean {
  return search(value, /^ENC\[AES256_GCM,/) !== undefined;
}

export function isEncrypted({ sops }: KubeObject): boolean {
  return (fieldOf(sops, 'mac') ?? fieldOf(sops, 'version')) !== undefined;
}

/** What the Flux Kustomizations do to one file. */
export interface FluxBuild {
  /** The keys of a kustomization with which they change it. */
  changes: string[];
  /** A set of variables for each Flux Kustomization that is known to fill the file in. */
  certain: Substitutions[];
  /** For when there is no such one. */
  possible: Substitutions;
}

/** Variables are set inline or from a ConfigMap. `find` gives the documents with some words. */
export function fluxBuilds(
  find: (words: RegExp) => Iterable<Document>,
  kustomizations: Kustomizations,
): (file: string) => FluxBuild {
  const ofKind = (words: RegExp, kind: string): Document[] =>
    [...find(words)].filter(({ value }) => isObject(value) && qualifiedKind(kindOf(value)) === kind);
  const flux = ofKind(FLUX_GROUP, 'Kustomization.kustomize.toolkit.fluxcd.io');
  const maps = flux.length > 0 ? ofKind(/ConfigMap/, 'ConfigMap') : [];
  const data = new Map(maps.map(({ value }) => [stringAt(value, 'metadata', 'name'), fieldOf(value, 'data')]));
  const builds = flux.map(({ value, file }) => {
    const postBuild = valueAt(value, ['spec', 'postBuild']);
    const sources = listAt(postBuild, 'substituteFrom').map(
      (from) => fieldOf(from, 'kind') === 'ConfigMap' && data.get(stringAt(from, 'name')),
    );
    const entries = [...sources, fieldOf(postBuild, 'substitute')].filter(isObject).flatMap(Object.entries);
    const folder = fluxFolder(file, stringAt(value, 'spec', 'path') ?? '');
    const changes = fluxKeys(fieldOf(value, 'spec'));
    return { folder, changes, postBuild, entries: entries.filter(([, text]) => typeof text === 'string') };
  });
  const all = builds.flatMap(({ entries }) => entries);
  // A Kustomization often hands its variables down to others, by patching them.
  const inherited = flux.some(({ value }) => search(valueAt(value, ['spec', 'patches']), /postBuild/)) ? all : [];
  return (file) => {
    const applying = builds.filter(({ folder }) => folder && kustomizations.builds(folder, resolve(file)));
    return {
      changes: applying.flatMap(({ changes }) => changes),
      certain: applying.filter(({ postBuild }) => postBuild).map(({ entries }) => new Map([...inherited, ...entries])),
      possible: new Map(applying.length > 0 ? inherited : all),
    };
  };
}
