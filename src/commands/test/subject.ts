// The policies, ValidatingAdmissionPolicies and CRD under test, and the rules in them that coverage counts.
import { resolve } from 'node:path';
import { type Pipeline, registryOf } from '../../engine/admission/index.js';
import { type Crd, oldSelfOffset, type RuleEvaluation } from '../../engine/crd/index.js';
import type { CompiledPolicy, Evaluation, PolicySet } from '../../engine/policy/index.js';
import type { CrdRule } from '../../engine/schema/index.js';
import type { Vap, VapSet } from '../../engine/vap/index.js';
import type { Origin } from '../../model/index.js';
import type { Document } from '../../sources/files/index.js';
import type { SourceLine } from './types.js';

/** Called for each evaluation of a policy's or a CRD's rule in a test. */
export type TestObserver = (evaluation: Evaluation | RuleEvaluation) => void;

export function outcomeOf(evaluation: Evaluation | RuleEvaluation): Evaluation['outcome'] {
  if ('policy' in evaluation) return evaluation.outcome;
  return evaluation.ratcheted
    ? 'ratcheted'
    : ({ passed: 'pass', failed: 'fail', errored: 'error' } as const)[evaluation.outcome];
}

export interface CrdUnderTest {
  compiled: Crd;
  document: Document;
  /** Equal for the variants of one CRD, whose equal rules count once. */
  family: string;
}

/** A rule or an exemption, which coverage counts. Its `key` is the same in every suite. */
export interface CoveragePoint {
  key: string;
  kind: 'rule' | 'exemption';
  name: string;
  version?: string;
  canFail: boolean;
  place(): SourceLine;
}

export function readsOldSelf(expression: string): boolean {
  return oldSelfOffset(expression) !== undefined;
}

export function placeOf({ source, path }: Origin, within?: number | 'key'): SourceLine {
  return { file: source.file ?? '', line: source.locate?.(path, within).line };
}

export function keyOf({ name, origin }: CompiledPolicy | Vap, part: string): string {
  return `${resolve(origin.source.file ?? '')}\n${name}\n${part}`;
}

export function ownerName({ rule, exemption }: { rule?: string; exemption?: string }): string {
  if (exemption !== undefined) return `exemptions.${exemption}`;
  return rule === undefined ? '' : `rules.${rule}`;
}

export interface SubjectParts {
  policies?: PolicySet | undefined;
  crd?: CrdUnderTest | undefined;
  /** Absent if there are none. */
  vaps?: VapSet | undefined;
  /** Those that `export vap` made from `policies`. They are held to the policies, and neither covered nor mutated. */
  exported?: VapSet | undefined;
  paramCrds?: readonly Crd[];
}

type RuleReference = { rule: CrdRule } | { policy: string; rule?: string; exemption?: string; vap?: boolean };

export class TestSubject {
  readonly policies: PolicySet | undefined;
  readonly crd: CrdUnderTest | undefined;
  readonly vaps: VapSet | undefined;
  readonly exported: VapSet | undefined;
  readonly pipeline: Pipeline;
  private knownPoints: Map<string | CrdRule, CoveragePoint> | undefined;

  constructor(private readonly parts: SubjectParts) {
    const { policies, crd, vaps, exported, paramCrds = [] } = parts;
    this.policies = policies;
    this.crd = crd;
    this.vaps = vaps;
    this.exported = exported;
    const ofParams = registryOf(paramCrds.filter(({ kind }) => kind !== crd?.compiled.kind));
    // The suite's CRD judges every object, so one of another kind is refused and not passed over.
    this.pipeline = { crds: (kind) => ofParams(kind) ?? crd?.compiled, vaps, policies };
  }

  /** A mutant differs from what was exported by design, so only the tests' expectations can kill it. */
  mutant(changed: SubjectParts): TestSubject {
    return new TestSubject({ ...this.parts, ...changed, exported: undefined });
  }

  /** The policies and the gates. */
  all(): CompiledPolicy[] {
    return this.policies ? [...this.policies.policies, ...this.policies.gates] : [];
  }

  /** How many policies, gates and ValidatingAdmissionPolicies there are. */
  get size(): number {
    return this.all().length + (this.vaps?.policies.length ?? 0);
  }

  points(): CoveragePoint[] {
    return [...this.pointMap().values()];
  }

  pointOf(reference: RuleReference): CoveragePoint | undefined {
    if (!('policy' in reference)) return this.pointMap().get(reference.rule);
    const { policy, rule, vap } = reference;
    return this.pointMap().get(`${policy}/${vap ? `validations.${rule}` : ownerName(reference)}`);
  }

  private pointMap(): Map<string | CrdRule, CoveragePoint> {
    if (this.knownPoints) return this.knownPoints;
    const points = new Map<string | CrdRule, CoveragePoint>();
    const add = (policy: CompiledPolicy | Vap, list: string, id: string, origin: Origin, canFail = true): void => {
      const kind = list === 'exemptions' ? 'exemption' : 'rule';
      const key = keyOf(policy, `${list}.${id}`);
      const name = `${policy.name}/${id}`;
      points.set(`${policy.name}/${list}.${id}`, { key, kind, name, canFail, place: () => placeOf(origin) });
    };
    for (const policy of this.all()) {
      for (const { id, origin } of [...policy.rules, ...policy.overTime]) add(policy, 'rules', id, origin);
      for (const { id, origin, expires } of policy.exemptions) {
        const guarded = policy.expressions.some(({ exemption }) => exemption === id);
        add(policy, 'exemptions', id, origin, guarded || expires !== undefined);
      }
    }
    for (const vap of this.vaps?.policies ?? [])
      for (const { id, condition } of vap.validations) add(vap, 'validations', id, condition.origin);
    if (this.crd) for (const [rule, point] of crdPoints(this.crd)) points.set(rule, point);
    this.knownPoints = points;
    return points;
  }
}

export function servedVersions({ compiled }: CrdUnderTest): string[] {
  return compiled.model.versions.flatMap(({ version, definition }) => (definition.served ? version : []));
}

/** No write can reach the rules of a version that is not served. */
function crdPoints(crd: CrdUnderTest): [CrdRule, CoveragePoint][] {
  const { compiled, document, family } = crd;
  const served = servedVersions(crd);
  return compiled
    .rules()
    .filter(({ version }) => served.includes(version))
    .map((rule) => {
      const { version, field, entry, keys } = rule;
      const where = `${compiled.kind}${field && `.${field}`}${served.length > 1 ? ` in ${version}` : ''}`;
      const point: CoveragePoint = {
        key: [family, version, field, entry.rule, entry.optionalOldSelf].join('\n'),
        kind: 'rule',
        name: `${where}: ${entry.rule.trim().replace(/\s+/g, ' ')}`,
        version,
        canFail: true,
        place: () => placeOf({ source: document, path: [...keys, 'rule'] }),
      };
      return [rule, point];
    });
}
