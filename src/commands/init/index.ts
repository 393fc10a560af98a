// `statusgate init`: first policies and their suites, from a CRD, from the writes of a run, or from both.
import type { CrdModel } from '../../engine/crd/index.js';
import { API_VERSION, compilePolicies } from '../../engine/policy/index.js';
import { builtInKinds, isStableVersion } from '../../engine/schema/index.js';
import {
  groupBy,
  isBuiltIn,
  Ledger,
  nameChecks,
  type Outcome,
  pluralOf,
  qualifiedKind,
  suggest,
} from '../../model/index.js';
import { Replay } from '../../sources/logs/index.js';
import { type Draft, draftFor, draftForVersion } from './draft.js';
import { learnedFiles, type Naming } from './learn/files.js';
import { type KindEvidence, Learner } from './learn/learner.js';

export interface InitResult {
  /** Each with the text of its files, by name. They belong in one folder. */
  policies: Pick<Draft, 'files' | 'ruleIds'>[];
  /** What the user should know of rules that were not written. */
  notes: string[];
}

export interface LearnOptions {
  /** Only its kind is learned, and the rules drafted from its schema are kept if the run keeps them. */
  crd?: CrdModel | undefined;
  /** The kinds to learn, each GROUP/KIND/RESOURCE. The default is all. */
  match?: string[] | undefined;
  onWarning?(message: string): void;
}

/** It matches the kinds to learn, so that a replay shows their states. */
const FOLLOWER = {
  apiVersion: API_VERSION,
  kind: 'StatusPolicy',
  metadata: { name: 'init.statusgate.dev' },
  spec: { rules: [{ id: 'any', rule: 'true' }] },
};

/** Undefined if the CRD has no status. */
export function draftFromCrd(crd: CrdModel): Outcome<InitResult> | undefined {
  const draft = draftFor(crd);
  return draft && outcomeOf(draft);
}

/** `name` is `Kind` or `Kind.group`. Throws if there is no such built-in kind, or if its status suggests no rule. */
export function draftForBuiltIn(name: string): Outcome<InitResult> {
  const stable = builtInKinds().filter(({ version }) => isStableVersion(version));
  const versions = stable.filter((one) => one.kind === name || qualifiedKind(one) === name);
  const version = versions.at(-1);
  if (!version) {
    const hint = suggest(name, new Set(stable.map(({ kind }) => kind)));
    throw new Error(`${name} is not a built-in kind${hint}; give its CRD, or a recording with --from`);
  }
  const draft = version.hasStatus ? draftForVersion(version, versions.length > 1) : undefined;
  if (!draft) throw new Error(`${name} has no status that suggests a rule`);
  return outcomeOf(draft);
}

function outcomeOf(draft: Draft): Outcome<InitResult> {
  return new Ledger({ allowEmpty: true }).close({ policies: [draft], notes: [] });
}

/** Throws, with the cause, if no rule can be learned. The outcome is incomplete if part of the input was not read. */
export async function learnFromLogs(
  files: readonly string[],
  { crd, match = ['*/*/*'], onWarning }: LearnOptions = {},
): Promise<Outcome<InitResult>> {
  const kinds = crd ? [`${crd.group}/${crd.kind}/${crd.versions[0]?.plural}`] : match;
  const documents = [FOLLOWER, (crd && draftFor(crd)?.policy) ?? []].flat();
  const set = compilePolicies(
    documents.map((value) => ({ value, file: '<init>' })),
    { match: kinds },
  );
  const learner = new Learner();
  const replay = new Replay(set, { onStep: learner.observe, takesFewerKinds: true, ...(onWarning && { onWarning }) });
  await replay.read(files);
  const { counts, result } = replay.finish();

  const broken = [...new Set(result.violations.map(({ rule }) => rule))];
  const draft = crd && draftFor(crd, broken);
  const notes = broken.map((id) => `the schema suggests the rule ${id}, but the run breaks it, so it is left out`);
  const policies: InitResult['policies'] = draft ? [draft] : [];
  const written = [...learner.kinds.values()].filter(({ statusWrites }) => statusWrites > 0);
  if (written.length === 0) throw new Error('nothing to learn from: the input has no write that changes a status');
  for (const namesakes of groupBy(written, ({ kind }) => kind.kind.toLowerCase()).values())
    for (const evidence of namesakes) {
      const rules = evidence.rules().filter(({ rule }) => !draft?.ruleIds.includes(rule.id));
      const naming = namingOf(evidence, kinds, namesakes.length > 1);
      if (rules.length > 0)
        policies.push({ files: learnedFiles(evidence, rules, naming), ruleIds: rules.map(({ rule }) => rule.id) });
      else if (!draft) notes.push(`the run shows too little of ${qualifiedKind(evidence.kind)} to learn a rule`);
    }
  if (policies.length === 0)
    throw new Error('no rule was learned: record a longer run, in which a few objects go through their whole life');
  return { counts, violations: 0, result: { policies, notes, incomplete: result.incomplete } };
}

function namingOf({ kind }: KindEvidence, match: readonly string[], withGroup: boolean): Naming {
  const lower = kind.kind.toLowerCase();
  // The names come from the input, and go into a file's name.
  if (nameChecks.dns1035Label(lower).length > 0 || (kind.group && nameChecks.dns1123Subdomain(kind.group).length > 0))
    throw new Error(`the input has an object of kind ${JSON.stringify(qualifiedKind(kind))}, which no server takes`);
  const given = match
    .map((text) => text.split('/'))
    .find(([group, name]) => name === kind.kind && [kind.group, kind.group || 'core', '*'].includes(group ?? ''))?.[2];
  const isKnown = given !== undefined && given !== '*';
  return {
    name: `${lower}${withGroup && kind.group ? `.${kind.group}` : ''}-learned`,
    resource: isKnown ? given : pluralOf(kind.kind),
    isGuess: !isKnown && !isBuiltIn(kind),
  };
}
