import { type GeneratedWrite, searchCrd } from '../../../../engine/analysis/index.js';
import type { Crd, CrdVersion } from '../../../../engine/crd/index.js';
import { groupBy } from '../../../../model/index.js';
import { type LintCheck, type Report, withRule, withVersionsOf } from '../../check.js';
import { versionPairs } from '../../compat/dropped.js';
import { objectsTo } from '../../compat/witness.js';
import { convertsByWebhook } from '../../kustomize.js';
import { named } from '../../wording.js';
import { witnessOf } from '../../writes.js';
import { limitChanges } from '../compat/limits.js';
import { ruleChanges } from '../compat/rules.js';

const RULE_EFFORT = 600;
/** A limit that differs can nearly always be got round, though it may take a long list, which is slow to judge. */
const LIMIT_EFFORT = 4000;

/** What `strict` has and `loose` lacks is what a change from one to the other would break. */
function stricterParts(loose: CrdVersion, strict: CrdVersion): Report[] {
  return versionPairs(loose, strict)
    .filter(({ isRetyped }) => !isRetyped)
    .flatMap((pair) => [...ruleChanges, ...limitChanges].flatMap((check) => check.schemaChanged?.(pair) || []));
}

function sentTo({ apiVersion }: CrdVersion, { object, oldObject, subresource }: GeneratedWrite): GeneratedWrite {
  return { object: { ...object, apiVersion }, oldObject: oldObject && { ...oldObject, apiVersion }, subresource };
}

function report(
  crd: Crd,
  loose: CrdVersion,
  strict: CrdVersion,
  { probe, keys, span, path = '', identity }: Report,
): Report[] {
  // A version on its way out is not made stricter, and its rules are not carried over.
  if (!probe || strict.definition.deprecated || (loose.definition.deprecated && !('rule' in probe))) return [];
  const promising = (write: GeneratedWrite): boolean => {
    const sent = sentTo(strict, write);
    return (!write.subresource || strict.hasStatus) && objectsTo(crd, probe, sent) && !crd.admit(sent).allowed;
  };
  const found = (write: GeneratedWrite): boolean => promising(write) && crd.admit(write).allowed;
  const { expressions } = probe;
  const write = searchCrd({
    compiled: crd,
    version: loose.version,
    path: probe.path,
    expressions,
    promising,
    found,
    effort: 'rule' in probe ? RULE_EFFORT : LIMIT_EFFORT,
  });
  if (!write) return [];
  const what = 'rule' in probe ? 'rule' : 'limit';
  return [
    {
      message: `a write to ${loose.version} gets round a ${what} that ${strict.version} has on ${named(path)}`,
      keys,
      span,
      path,
      identity: `${loose.version} ${path} ${identity}`,
      notes: ['the server validates a write only by the schema of the version that it is sent to'],
      witness: witnessOf(crd, write, sentTo(strict, write)),
      witnessShows: `${loose.version} accepts this, and ${strict.version} refuses the same`,
      help: [`give ${loose.version} the same ${what}, or stop serving it`],
    },
  ];
}

/** One finding for each rule, and one for all the limits of a field. */
function reportAll(crd: Crd, loose: CrdVersion, strict: CrdVersion): Report[] {
  const subjectOf = ({ probe, path = '', identity = '' }: Report): string =>
    probe && 'rule' in probe ? identity : path;
  return [...groupBy(stricterParts(loose, strict), subjectOf).values()].flatMap((parts) =>
    parts.reduce((found: Report[], part) => (found.length > 0 ? found : report(crd, loose, strict, part)), []),
  );
}

const FIXED = withRule('type: string', 'self == oldSelf', 'message: is immutable');

export const ruleSkew: LintCheck = {
  code: 'version/rule-skew',
  severity: 'warning',
  summary: 'One served version accepts a write that a rule or a limit of another refuses',
  details: `It is reported only with a write that shows it, and the search can miss one that takes a list of hundreds of items.
What only a deprecated version refuses is not reported, nor is a limit that only a deprecated version lacks.`,
  bad: withVersionsOf({ v1: FIXED, v1beta1: '{type: string}' }),
  good: withVersionsOf({ v1: FIXED, v1beta1: FIXED }),
  crd(crd) {
    const { model, causes } = crd.analysis;
    const served = causes.length > 0 ? [] : model.versions.filter(({ definition }) => definition.served);
    if (served.length < 2 || convertsByWebhook(model, crd.source.file)) return false;
    return crd.withCompiled((compiled) =>
      served.flatMap((strict) => served.flatMap((loose) => reportAll(compiled, loose, strict))),
    );
  },
};
