import { canonical } from '../../engine/cel/index.js';
import { analyzeCrd, type CrdCause, readCrd } from '../../engine/crd/index.js';
import { type CompiledPolicy, type CompiledRule, isForKind } from '../../engine/policy/index.js';
import type { CrdRule, Schema, SchemaNode } from '../../engine/schema/index.js';
import { cloneJson, coversKind, type KubeObject, type KubeVersion, suggestOrList, valueAt } from '../../model/index.js';
import { missingName, type PlacedRule, placeRule } from './crd-rule.js';
import { costTest, shareWithWebhook } from './crd-webhook.js';
import { changeOfMeaning } from './meaning.js';
import { isNamed, Omissions } from './omissions.js';

export interface CrdExportOptions {
  /** Rules and exemptions to leave out. */
  omit: readonly string[];
  /** Exemptions of which the CRD checks what it can see, and the webhook the rest. */
  leaveToWebhook?: readonly string[];
  /** Each `ID=CEL`: the policy's rule `ID` takes the place of the CRD's own rule `CEL`, on the field that it guards. */
  replace: readonly string[];
  kubeVersion?: KubeVersion;
}

export interface ExportedCrd {
  crd: KubeObject;
  /** What was simplified to suit the API server. */
  notes: string[];
}

const RULES = 'x-kubernetes-validations';
const exemptionAdvice = (id: string): string =>
  `let the webhook decide it with --leave-to-webhook ${id}, or refuse the writes that it exempts with --omit ${id}`;

/** A copy of a valid CRD with the policies' rules in it. Rules from an earlier export of these policies are replaced. */
export function exportCrd(
  policies: readonly CompiledPolicy[],
  original: KubeObject,
  options: CrdExportOptions,
): ExportedCrd {
  const { kind, versions } = readCrd(original, options.kubeVersion);
  const omissions = new Omissions(policies, options.omit, 'a CRD');
  const { leaveToWebhook = [] } = options;
  requireExemptions(policies, leaveToWebhook, options.omit);
  const written: PlacedRule[] = [];
  const notes = new Set<string>();
  const shared = new Set<CompiledRule>();
  const removed = new Set<CrdRule>();
  const applies = (rule: CompiledRule): boolean => isForKind(rule, kind);
  const write = (policy: CompiledPolicy, rule: CompiledRule, root: SchemaNode): void => {
    const left = rule.exemptions.filter(({ info }) => leaveToWebhook.some((name) => isNamed(info, name)));
    const own = { ...rule, exemptions: rule.exemptions.filter((exemption) => !left.includes(exemption)) };
    if (!omissions.screen(own, (expression) => missingName(rule, expression), exemptionAdvice)) return;
    const place = placeRule(policy, rule, root, left);
    if (typeof place === 'string') {
      omissions.refuse(rule, place);
      return;
    }
    const sharing =
      left.length > 0 && shareWithWebhook(place, left, omissions, costTest(original, place, options.kubeVersion));
    if (sharing) {
      shared.add(rule);
      for (const note of sharing.notes) notes.add(note);
    }
    const { node, subject, loop, lenient } = place;
    const name = `${rule.policy}/${rule.id}`;
    if (loop) notes.add(`${name} is written on the list, with its plain message: ${loop.why}`);
    if (lenient) notes.add(`${name} forgives some unchanged values that the policy refuses: ${lenient}`);
    for (const entry of sharing ? sharing.alternatives.flatMap(place.entries) : place.entries()) {
      const change = changeOfMeaning(entry.rule, node, entry.optionalOldSelf);
      if (change) omissions.refuse(rule, loop ? `${loop.why}, and in a rule on the list ${change}` : change);
      else written.push({ rule, node, subject, entry });
    }
  };
  for (const version of versions) {
    for (const policy of omissions.remaining()) {
      const matches = policy.matches.filter((match) => coversKind(match, version));
      if (matches.length === 0) continue;
      const selective = matches.every(
        ({ objectSelector, namespaceSelector }) => objectSelector || (namespaceSelector && version.namespaced),
      );
      const mark = new RegExp(` \\(${policy.name.replaceAll('.', '\\.')}/[\\w.-]+\\)$`);
      for (const earlier of rulesFrom(version.root)) if (mark.test(earlier.entry.message ?? '')) removed.add(earlier);
      omissions.refuseOverTime(policy.overTime.filter(applies));
      for (const rule of policy.rules.filter(applies)) {
        if (selective) omissions.refuse(rule, 'its match has a selector, and the rules of a CRD cannot read labels');
        write(policy, rule, version.root);
      }
    }
  }
  omissions.throwIfRefused();
  if (written.length === 0) throw new Error(`nothing to export: no rule applies to ${kind}`);
  for (const replacement of options.replace) for (const rule of replacedBy(replacement, written)) removed.add(rule);
  for (const placed of written.filter(({ rule }) => shared.has(rule))) {
    const { id } = placed.rule;
    for (const { entry } of guardedField(placed)?.rules.filter((rule) => !removed.has(rule)) ?? [])
      notes.add(
        `the CRD's own rule "${canonical(entry.rule)}" stays, and may refuse an exempt write before the webhook sees it; --replace ${id}=CEL takes it out`,
      );
  }

  const crd = cloneJson(original);
  for (const node of new Set([
    ...versions.flatMap(({ root }) => root.nodesWithRules()),
    ...written.map(({ node }) => node),
  ])) {
    const schema = valueAt(crd, node.keys) as Schema;
    const kept = (schema[RULES] ?? []).filter((_, index) => !removed.has(node.rules[index] as CrdRule));
    schema[RULES] = [...kept, ...written.filter((placed) => placed.node === node).map(({ entry }) => entry)];
    if (schema[RULES].length === 0) delete schema[RULES];
  }
  return { crd, notes: [...notes, ...fitToServer(crd, written, omissions, options)] };
}

function requireExemptions(
  policies: readonly CompiledPolicy[],
  names: readonly string[],
  omit: readonly string[],
): void {
  const exemptions = policies.flatMap((policy) => policy.exemptions);
  for (const name of names) {
    const refuse = (why: string): Error => new Error(`--leave-to-webhook ${name}: ${why}`);
    const named = exemptions.filter((exemption) => isNamed(exemption, name));
    if (named.some((exemption) => omit.some((other) => isNamed(exemption, other))))
      throw refuse('--omit names it too; give one of the two');
    if (named.length > 0) continue;
    if (policies.some(({ rules }) => rules.some((rule) => isNamed(rule, name))))
      throw refuse(`this is a rule and not an exemption; to leave a whole rule to the webhook, use --omit ${name}`);
    const ids = exemptions.map(({ id }) => id);
    throw refuse(`no exemption has this id${suggestOrList(name, ids)}`);
  }
}

function guardedField({ rule, subject }: PlacedRule): SchemaNode | undefined {
  return rule.fieldPath.reduce<SchemaNode | undefined>((above, name) => above?.property(name), subject);
}

function rulesFrom(node: SchemaNode | undefined): CrdRule[] {
  return node?.nodesWithRules().flatMap(({ rules }) => rules) ?? [];
}

// The old rule is removed only from the field that the new one guards, so that the swap leaves no gap.
function replacedBy(replacement: string, written: readonly PlacedRule[]): CrdRule[] {
  const [, id, text] = /^([\w./-]+)=(?!=)(.+)$/s.exec(replacement) ?? [];
  const refuse = (why: string): Error => new Error(`--replace ${replacement}: ${why}`);
  if (id === undefined || text === undefined)
    throw refuse("expected ID=CEL: a rule's id, and the text of the CRD rule that it replaces");
  const named = written.filter(({ rule }) => isNamed(rule, id));
  const ids = [...new Set(written.map(({ rule }) => rule.id))];
  if (named.length === 0) throw refuse(`no exported rule has the id "${id}"${suggestOrList(id, ids)}`);
  const guarded = named.flatMap((placed) => [...placed.subject.rules, ...rulesFrom(guardedField(placed))]);
  const found = guarded.filter(({ entry }) => canonical(entry.rule) === canonical(text));
  if (found.length > 0) return found;
  const present = [...new Set(guarded.map(({ entry }) => `"${canonical(entry.rule)}"`))].join(', ');
  throw refuse(`the CRD has no such rule on the field that ${id} guards${present && `; it has ${present}`}`);
}

// The server estimates a message's cost from the longest strings that the schema allows, so most messageExpressions
// cost too much. Those fall back to the plain message. A rule that it would refuse is refused here.
function fitToServer(
  crd: KubeObject,
  written: readonly PlacedRule[],
  omissions: Omissions,
  { kubeVersion }: CrdExportOptions,
): string[] {
  const notes = new Set<string>();
  const ownerOf = ({ keys }: CrdCause): PlacedRule | undefined => {
    const entry = valueAt(crd, keys.slice(0, keys.lastIndexOf(RULES) + 2));
    return written.find((other) => other.entry === entry);
  };
  for (;;) {
    const { causes } = analyzeCrd(crd, { kubeVersion });
    if (causes.length === 0) return [...notes];
    const costly = causes.flatMap((cause) => (cause.keys.at(-1) === 'messageExpression' && ownerOf(cause)) || []);
    for (const { rule } of costly)
      notes.add(`${rule.policy}/${rule.id} has its plain message: the API server would refuse its messageExpression`);
    // Versions with one schema are reported once, so the other versions' entries change with it.
    for (const { rule, entry } of written)
      if (costly.some((other) => other.rule.origin === rule.origin)) delete entry.messageExpression;
    if (costly.length > 0) continue;
    for (const cause of causes) {
      const owner = ownerOf(cause);
      if (owner) omissions.refuse(owner.rule, `the API server would say "${cause.detail.split('\n')[0]}"`);
    }
    omissions.throwIfRefused();
    throw new Error(
      `the API server would refuse the exported CRD: ${causes.map(({ field, message }) => `${field}: ${message}`).join('\n')}`,
    );
  }
}
