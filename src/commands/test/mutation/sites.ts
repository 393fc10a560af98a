// The places in a subject that can be mutated: expressions of policies, VAPs and CRDs, and keywords of schemas.
import { type CrdSearch, keywordsAsCel, withValueAt } from '../../../engine/analysis/index.js';
import { CrdError, compileCrd } from '../../../engine/crd/index.js';
import type { CompiledPolicy, ExpressionInfo, PolicySet } from '../../../engine/policy/index.js';
import type { Vap, VapExpression, VapSet } from '../../../engine/vap/index.js';
import { cached, DiagnosticError, parseJson, pathText, stringifyJson } from '../../../model/index.js';
import { type CoveragePoint, type CrdUnderTest, keyOf, ownerName, placeOf, type TestSubject } from '../subject.js';
import type { SourceLine } from '../types.js';
import { changesTo, type Mutation } from './changes.js';
import { changedValues, keywordsUnder } from './keywords.js';
import { thresholdSites } from './thresholds.js';

/** An expression, or a schema keyword or a threshold as `name: value`. Its `key` is the same in every suite. */
export interface MutationSite {
  key: string;
  policy?: string;
  in: string;
  text: string;
  role: 'condition' | 'variable' | 'keyword' | 'threshold';
  /** The rule or exemption that it belongs to. Without one, any test may evaluate it. */
  point?: CoveragePoint | undefined;
  /** One of these three is set, but for a threshold. `asCel` gives the text, or a change to it, as CEL about `self`. */
  inCrd?: Pick<CrdSearch, 'version' | 'path' | 'shape'> & { asCel(text: string): string[] };
  inPolicy?: ExpressionInfo;
  inVap?: Vap;
  changes(): Mutation[];
  place(offset: number): SourceLine;
  /** Undefined if the text does not compile. */
  replace(text: string): TestSubject | undefined;
}

function expressionSite(text: string, isVariable: boolean): Pick<MutationSite, 'text' | 'role' | 'changes'> {
  return { text, role: isVariable ? 'variable' : 'condition', changes: () => changesTo(text, !isVariable) };
}

function unlessRefused(make: () => TestSubject): TestSubject | undefined {
  try {
    return make();
  } catch (error) {
    if (error instanceof DiagnosticError || error instanceof CrdError) return undefined;
    throw error;
  }
}

function siteName({ overTime }: CompiledPolicy, expression: ExpressionInfo): string {
  const { role, rule, variable, exemption } = expression;
  const owner = overTime.some(({ id }) => id === rule) ? `overTime.${rule}` : ownerName(expression);
  const part = role === 'variable' ? `variables.${variable}` : role === 'when' && exemption === undefined ? 'when' : '';
  return [owner, part].filter(Boolean).join('.');
}

function policySites(subject: TestSubject, set: PolicySet): MutationSite[] {
  return subject.all().flatMap((policy) =>
    policy.expressions
      .filter(({ role }) => role !== 'messageExpression')
      .map((expression) => ({
        ...expressionSite(expression.text, expression.role === 'variable'),
        key: keyOf(policy, siteName(policy, expression)),
        policy: policy.name,
        in: siteName(policy, expression),
        inPolicy: expression,
        point: subject.pointOf({ ...expression, policy: policy.name }),
        place: (offset) => placeOf(expression.origin, offset),
        replace: (text) =>
          unlessRefused(() => subject.mutant({ policies: set.withExpression(expression, text) as PolicySet })),
      })),
  );
}

function vapSites(subject: TestSubject, vaps: VapSet): MutationSite[] {
  const siteOf = (vap: Vap, expression: VapExpression): MutationSite => {
    const { role, name, program, origin } = expression;
    return {
      ...expressionSite(program.source, role === 'variable'),
      key: keyOf(vap, `${role}s.${name}`),
      policy: vap.name,
      in: `${role}s.${name}`,
      inVap: vap,
      point: role === 'validation' ? subject.pointOf({ policy: vap.name, rule: name, vap: true }) : undefined,
      place: (offset) => placeOf(origin, offset),
      replace: (text) => {
        const changed = vaps.withExpression(vap, expression, text);
        return changed && subject.mutant({ vaps: changed });
      },
    };
  };
  return vaps.policies.flatMap((vap) =>
    [...vap.guards, ...vap.definitions, ...vap.validations.map(({ condition }) => condition)].map((expression) =>
      siteOf(vap, expression),
    ),
  );
}

function ruleSites(subject: TestSubject, crd: CrdUnderTest): MutationSite[] {
  return crd.compiled.rules().flatMap((rule): MutationSite[] => {
    const point = subject.pointOf({ rule });
    if (!point) return [];
    const site: MutationSite = {
      ...expressionSite(rule.entry.rule, false),
      key: point.key,
      in: `crd${rule.field && `.${rule.field}`}`,
      inCrd: { version: rule.version, path: rule.keyPath, asCel: (text) => [text] },
      point,
      place: (offset) => placeOf({ source: crd.document, path: [...rule.keys, 'rule'] }, offset),
      replace: (text) => {
        const compiled = crd.compiled.withRule(rule, text);
        return compiled && subject.mutant({ crd: { ...crd, compiled } });
      },
    };
    return [site];
  });
}

function keywordSites(subject: TestSubject, crd: CrdUnderTest): MutationSite[] {
  const served = crd.compiled.model.versions.filter(({ definition }) => definition.served);
  return served
    .flatMap(({ root }) => keywordsUnder(root))
    .map(({ node, keyword }) => {
      const { version, kubeVersion } = node.origin;
      const { path, schema } = node;
      const keys = [...node.keys, keyword];
      const textOf = (value: unknown): string => `${keyword}: ${stringifyJson(value)}`;
      const valueIn = (changed: string): unknown => parseJson(changed.slice(keyword.length + 1));
      const text = textOf(schema[keyword]);
      return {
        key: [crd.family, version, pathText(path), text].join('\n'),
        in: pathText(['crd', ...path]),
        text,
        role: 'keyword',
        inCrd: {
          version,
          path,
          // Values on both sides of the keyword must be generated.
          shape: (whole) => withValueAt(whole, keys.slice(node.origin.keys.length), undefined),
          asCel: (changed) => keywordsAsCel({ [keyword]: valueIn(changed) }),
        },
        changes: () =>
          changedValues(keyword, schema)
            .map(textOf)
            .map((to) => ({ text: to, offset: 0, from: text, to })),
        place: () => placeOf({ source: crd.document, path: keys }),
        replace: (changed) => {
          const value = withValueAt(crd.document.value, keys, valueIn(changed));
          const options = { kubeVersion, verify: 'reached' } as const;
          return unlessRefused(() => subject.mutant({ crd: { ...crd, compiled: compileCrd(value, options) } }));
        },
      };
    });
}

const known = new WeakMap<TestSubject, Map<string, MutationSite>>();

/** By their keys. */
export function sitesOf(subject: TestSubject): ReadonlyMap<string, MutationSite> {
  const { policies, vaps, crd } = subject;
  return cached(known, subject, () => {
    const sites = [
      ...(policies ? policySites(subject, policies) : []),
      ...thresholdSites(subject),
      ...(vaps ? vapSites(subject, vaps) : []),
      ...(crd ? [...ruleSites(subject, crd), ...keywordSites(subject, crd)] : []),
    ];
    return new Map(sites.map((site) => [site.key, site]));
  });
}
