import { type Diagnostic, parseJson, suggestOrList } from '../../../model/index.js';
import { parseMatch } from '../compile/match.js';
import type { Action, Settings } from '../types.js';
import { type Definition, paramMistake, setRuleAction, sharedAction } from './definitions.js';
import { ACTIONS, type MatchSpec } from './schema.js';

/** The `args` of a diagnostic whose code is `setting`: the option, and the param's name or the entry at fault. */
export type SettingPlace = { option: keyof Settings; entry?: string };

export function settingDiagnostic(args: SettingPlace, message: string): Diagnostic {
  const field = args.entry === undefined ? args.option : `${args.option}[${JSON.stringify(args.entry)}]`;
  return { code: 'setting', field, args, message };
}

/** Changes the definitions as the settings say. A setting that names nothing is a mistake, since it would do nothing. */
export function applySettings(
  definitions: readonly Definition[],
  settings: Settings,
  problems: Diagnostic[],
  warnings: Diagnostic[],
): void {
  const complain = (option: keyof Settings, entry: string, message: string | undefined): void => {
    if (message !== undefined) problems.push(settingDiagnostic({ option, entry }, message));
  };
  const params = Object.entries(settings.params ?? {}).sort(
    ([a], [b]) => Number(a.includes('/')) - Number(b.includes('/')),
  );
  for (const [name, value] of params) complain('params', name, setParam(definitions, name, value));

  const exactness = (text: string): number => {
    const { name } = parseAction(text);
    if (name === undefined) return 0;
    return name.includes('/') ? 3 : definitions.some((definition) => definition.name === name) ? 1 : 2;
  };
  for (const text of (settings.actions ?? []).toSorted((a, b) => exactness(a) - exactness(b))) {
    complain('actions', text, setAction(definitions, text));
  }

  const specs: MatchSpec[] = [];
  for (const text of settings.match ?? []) {
    const spec = parseMatch(text);
    if (typeof spec === 'string') complain('match', text, spec);
    else specs.push(spec);
  }
  const unmatched = definitions.filter(
    ({ kind, match }) => match.specs.length === 0 || (kind === 'StatusGate' && match.specs.every(isAnyKind)),
  );
  if (specs.length > 0) for (const { match } of unmatched) match.specs = specs;
  if (specs.length > 0 && unmatched.length === 0) {
    warnings.push(settingDiagnostic({ option: 'match' }, 'has no effect: every policy has its own match'));
  }
}

function isAnyKind({ group, kind }: MatchSpec): boolean {
  return group === '*' && kind === '*';
}

/**
 * The settings without those that wait for a policy to be loaded. One that was in force `before` stays, so that
 * a change which takes away what it names does not compile.
 */
export function settingsInForce(definitions: readonly Definition[], settings: Settings, before: Settings): Settings {
  const params = Object.entries(settings.params ?? {}).filter(
    ([name]) => Object.hasOwn(before.params ?? {}, name) || ownersOf(definitions, name).length > 0,
  );
  const actions = settings.actions?.filter((text) => {
    const { name, action } = parseAction(text);
    return !action || name === undefined || before.actions?.includes(text) || rulesNamed(definitions, name).length > 0;
  });
  return { ...settings, params: Object.fromEntries(params), actions };
}

function paramOf(name: string): string {
  return name.slice(name.indexOf('/') + 1);
}

function ownersOf(definitions: readonly Definition[], name: string): Definition[] {
  const param = paramOf(name);
  return definitions.filter(
    (definition) =>
      Object.hasOwn(definition.params, param) && (name === param || name === `${definition.name}/${param}`),
  );
}

function setParam(definitions: readonly Definition[], name: string, given: unknown): string | undefined {
  const param = paramOf(name);
  const owners = ownersOf(definitions, name);
  if (owners.length === 0) {
    const known = definitions.flatMap(({ name: policy, params }) =>
      Object.keys(params).map((key) => (name === param ? key : `${policy}/${key}`)),
    );
    return `no loaded policy has this param${suggestOrList(name, known)}`;
  }
  for (const owner of owners) {
    const value = typeof given === 'string' ? readAs(given, owner.spec.params?.[param]) : given;
    const mistake = paramMistake(owner, param, value);
    if (mistake) return mistake;
    owner.params[param] = value;
  }
  return undefined;
}

/** Text from a command line, as a value of the default's type. A list may be written `a,b` or `[a, b]` as well as in JSON. */
function readAs(text: string, example: unknown): unknown {
  if (typeof example === 'string') return text;
  const value = readJson(text);
  if (!Array.isArray(example) || Array.isArray(value)) return value;
  const items = text.replace(/^\[(.*)\]$/s, '$1').split(',');
  return items.map((item) => item.trim()).flatMap((item) => (item === '' ? [] : [readAs(item, example[0] ?? '')]));
}

function readJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

function parseAction(text: string): { name?: string; word: string; action?: Action } {
  const split = text.lastIndexOf('=');
  const word = text.slice(split + 1);
  return { name: split < 0 ? undefined : text.slice(0, split), word, action: ACTIONS.find((known) => known === word) };
}

/** With no name, every rule. */
function rulesNamed(definitions: readonly Definition[], name: string | undefined): { owner: Definition; id: string }[] {
  return definitions.flatMap((owner) =>
    [...owner.actions.keys()]
      .filter((id) => name === undefined || name === owner.name || name === id || name === `${owner.name}/${id}`)
      .map((id) => ({ owner, id })),
  );
}

function setAction(definitions: readonly Definition[], text: string): string | undefined {
  const { name, word, action } = parseAction(text);
  if (!action) return `"${word}" is not an action${suggestOrList(word, ACTIONS)}`;
  const rules = rulesNamed(definitions, name);
  for (const { owner, id } of rules) {
    const isShared = name === undefined || name === owner.name;
    setRuleAction(owner, id, isShared ? sharedAction(owner, id, action) : action);
  }
  if (name === undefined || rules.length > 0) return undefined;
  const known = definitions.flatMap(({ name: policy, actions }) =>
    [...actions.keys()].map((id) => (name?.includes('/') ? `${policy}/${id}` : id)),
  );
  return `no loaded policy has a rule "${name}"${suggestOrList(name, known)}`;
}
