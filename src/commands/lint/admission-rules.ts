// The rules of policies and the validations of VAPs, on each kind that they match, for the `rule/` checks.
import { type GeneratedWrite, searchCrd, withValueAt } from '../../engine/analysis/index.js';
import { type AnalyzedRule, type Crd, readCrd } from '../../engine/crd/index.js';
import { type CompiledPolicy, isForKind, reviewSelected } from '../../engine/policy/index.js';
import { clausesOf, type LoweredRule, type RuleClause, withSchema } from '../../engine/rule/index.js';
import type { ResourceModel, Schema } from '../../engine/schema/index.js';
import { runSelected, type Vap } from '../../engine/vap/index.js';
import {
  coversKind,
  type KeyPath,
  type KubeVersion,
  type Origin,
  pathText,
  type SourceDocument,
  valueAt,
} from '../../model/index.js';
import { compiledOnUse, type WithCompiled } from './writes.js';

/** One version of a kind. Writes can be generated only for one that has a CRD. */
export interface RuleTarget {
  model: ResourceModel;
  withCompiled?: WithCompiled;
}

/** What a policy or a VAP says of a write, for one of its rules. */
interface AdmissionTrial {
  passes: boolean;
  /** The messages of the rule's errors. */
  errors: string[];
  /** Whether errors in rules are all that refuses the write. */
  onlyErrors: boolean;
}

export interface AdmissionRule extends LoweredRule<RuleClause & { origin: Origin }> {
  owner: 'policy' | 'vap';
  id: string;
  /** In a sentence. */
  name: string;
  /** Undefined for a kind whose schema is not known. */
  target: RuleTarget | undefined;
  /** Equal for the rules on one target. */
  version: string;
  field: string;
  schema: Schema;
  hasMessage: boolean;
  /** Whether it sees only objects that have some labels. */
  hasObjectSelector: boolean;
  /** The write's objects are as the server hands them to admission. For a VAP, `deletes` asks to delete its object. */
  trial(write: GeneratedWrite, deletes?: boolean): AdmissionTrial;
}

/** A rule of any of the three kinds. */
export type LintedRule = AnalyzedRule | AdmissionRule;

export function isAdmissionRule(rule: object): rule is AdmissionRule {
  return 'owner' in rule;
}

export function crdTargets(crds: readonly SourceDocument[], kubeVersion: KubeVersion | undefined): RuleTarget[] {
  return crds.flatMap((document) => {
    const withCompiled = compiledOnUse(document.value, kubeVersion);
    return readCrd(document.value).versions.map((model) => ({ model, withCompiled }));
  });
}

function placed<R extends LoweredRule>(
  rule: R,
  target: RuleTarget | undefined,
): R & Pick<AdmissionRule, 'target' | 'version' | 'field' | 'schema'> {
  const { group, version, kind, root } = target?.model ?? {};
  const typed = withSchema(rule, root?.schema ?? {});
  const place = { version: [group, version, kind].join('/'), field: pathText(rule.keyPath) };
  return { ...typed, ...place, target, schema: typed.schemas.at(-1) ?? {} };
}

export function rulesOfPolicy(policy: CompiledPolicy, known: readonly RuleTarget[]): AdmissionRule[] {
  const served = known.filter(({ model }) => model.served !== false);
  const targets = policy.matches.flatMap((match) => {
    const found = match.kind === '*' ? [] : served.filter(({ model }) => coversKind(match, model));
    return found.length > 0 ? found : [undefined];
  });
  return [...new Set(targets.length > 0 ? targets : [undefined])].flatMap((target) =>
    policy.rules
      .filter((rule) => !target || isForKind(rule, target.model.kind))
      .map((rule): AdmissionRule => {
        const trial = (sent: GeneratedWrite): AdmissionTrial => {
          const write = {
            ...sent,
            subresource: sent.subresource ?? '',
            hasStatus: target?.model.hasStatus,
            now: Date.now(),
          };
          const { violations } = reviewSelected(policy, write);
          const own = violations.filter((one) => one.rule === rule.id);
          return {
            passes: own.length === 0,
            errors: own.flatMap(({ error }) => error ?? []),
            onlyErrors: violations.every(({ error, action }) => error !== undefined || action !== 'deny'),
          };
        };
        const hasMessage = Boolean(rule.message ?? rule.messageExpression ?? rule.secretMessage);
        const hasObjectSelector = policy.matches.some(({ objectSelector }) => objectSelector);
        return {
          ...placed(rule, target),
          owner: 'policy',
          name: `the rule ${rule.id}`,
          hasMessage,
          hasObjectSelector,
          trial,
        };
      }),
  );
}

/** For each group and resource that a VAP names, the versions of it that the VAP sees. */
export function matchedBy({ match }: Vap, known: readonly RuleTarget[]): RuleTarget[][] {
  return match.rules.flatMap(({ apiGroups, apiVersions, resources }) =>
    apiGroups.flatMap((group) =>
      resources.map((resource) =>
        known.filter(
          ({ model }) =>
            model.group === group &&
            [model.plural, `${model.plural}/status`].includes(resource) &&
            (apiVersions.includes('*') || apiVersions.includes(model.version)),
        ),
      ),
    ),
  );
}

export function rulesOfVap(vap: Vap, known: readonly RuleTarget[]): AdmissionRule[] {
  const targets = matchedBy(vap, known).flatMap((found) => (found.length > 0 ? found : [undefined]));
  return [...new Set(targets)].flatMap((target) =>
    vap.validations.map((validation): AdmissionRule => {
      const trial = (write: GeneratedWrite, deletes = false): AdmissionTrial => {
        const request = deletes ? { object: null, oldObject: write.object } : write;
        const decisions = target ? runSelected(vap, target.model, request) : [];
        const own = decisions.filter(({ rule }) => rule === validation.id || rule === 'matchConditions');
        return {
          passes: own.length === 0,
          errors: own.flatMap(({ errored, message }) => (errored ? message : [])),
          onlyErrors: decisions.every(({ errored }) => errored),
        };
      };
      const { source, path } = validation.condition.origin;
      const hasMessage = Boolean(validation.messageExpression ?? valueAt(source.value, path.with(-1, 'message')));
      const hasObjectSelector = vap.match.objectSelector.text !== '';
      return {
        ...placed(validation, target),
        owner: 'vap',
        name: 'a validation',
        hasMessage,
        hasObjectSelector,
        trial,
      };
    }),
  );
}

/** The write as admission sees it. Undefined if the CRD refuses it first. */
export function admitted(crd: Crd, write: GeneratedWrite): GeneratedWrite | undefined {
  const { allowed, object } = crd.admit(write);
  return allowed ? { ...write, object, ...(write.oldObject && { oldObject: crd.read(write.oldObject) }) } : undefined;
}

/**
 * A write that the CRD accepts, and of which `shows` is true as admission sees it. It may be an update.
 * Generated objects have no labels or annotations, unless `metadata` names them.
 */
export function searchAdmitted(
  rule: AdmissionRule,
  { metadata, ...search }: { path: KeyPath; effort: number; metadata?: Record<string, Schema> },
  shows: (write: GeneratedWrite) => boolean,
): GeneratedWrite | undefined {
  const { target, keyPath } = rule;
  const roots = { self: keyPath, oldSelf: keyPath, object: [], oldObject: [] };
  const guides = clausesOf(rule).map(({ program }) => ({ ...rule, roots, expression: program.source }));
  const shape = (root: Schema): Schema =>
    withValueAt(root, ['properties', 'metadata', 'properties'], {
      ...root.properties?.metadata?.properties,
      ...metadata,
    });
  return target?.withCompiled?.((compiled) => {
    const found = (write: GeneratedWrite): boolean => {
      const seen = admitted(compiled, write);
      return seen !== undefined && shows(seen);
    };
    const { version } = target.model;
    return searchCrd({ ...search, shape, compiled, version, expressions: ['oldSelf'], guides, found });
  });
}
