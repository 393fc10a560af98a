// Policies and CRDs as judges of a stored object.
import type { Crd } from '../../engine/crd/index.js';
import { inOtherVersions, matchesKind } from '../../engine/history/index.js';
import { type CompiledPolicy, type Reason, storedJudge, type Violation } from '../../engine/policy/index.js';
import type { ContextStore } from '../../engine/store/index.js';
import {
  coversKind,
  distinctBy,
  groupBy,
  type KubeObject,
  kindOf,
  objectName,
  qualifiedKind,
  stringifyJson,
} from '../../model/index.js';
import type { JudgedObject, ObjectJudge, ScanNotes } from './types.js';

const DROPPED = 'FieldDropped';

export function policyJudge(policy: CompiledPolicy, context: ContextStore, now: number, notes: ScanNotes): ObjectJudge {
  const { name, matches } = policy;
  const stored = storedJudge([policy]);
  return {
    name,
    kinds: matches,
    findingsOn(object) {
      // A server would convert the object for the policy.
      for (const other of inOtherVersions([policy], object))
        notes.markIncomplete(
          `${name} did not judge ${qualifiedKind(kindOf(object))} in version ${kindOf(object).version}: it matches ${other.matches[0].version}`,
        );
      if (!matchesKind(policy, object)) return undefined;
      const { matched, violations, exemptions } = stored.judgeStored(object, { context: context.lookup, now });
      const judged = violations.filter((violation) => {
        const cause = context.whyUnjudged(policy, violation);
        if (cause) notes.markIncomplete(cause);
        return !cause;
      });
      return matched.length > 0 ? { violations: judged, exempted: exemptions.length } : undefined;
    },
  };
}

/**
 * Judges an object as a create that keeps its status, so that ratcheting forgives nothing. A client may write it in any
 * version. Where only a webhook converts, each version gets a judge, so that the server is asked for the objects in it.
 */
export function crdJudges(crd: Crd, notes: ScanNotes): ObjectJudge[] {
  const { name, group, kind, versions, definition } = crd.model;
  const served = versions
    .filter((one) => one.definition.served)
    .sort((a, b) => Number(b.definition.storage ?? false) - Number(a.definition.storage ?? false));
  // A version on its way out need not take what the others do.
  const current = served.filter((one, at) => at === 0 || !one.definition.deprecated);
  const bySchema = [...groupBy(current, (one) => stringifyJson(one.definition.schema)).values()];
  const byWebhook = definition.spec.conversion?.strategy === 'Webhook';
  const anyVersion = { group, kind, version: '*' };
  const inServedVersion = (object: KubeObject): KubeObject | undefined => {
    if (served.some(({ apiVersion }) => apiVersion === object.apiVersion)) return object;
    if (served[0] && !byWebhook) return { ...object, apiVersion: served[0].apiVersion };
    const why = served[0] ? ', and only its conversion webhook can convert them' : '';
    notes.markIncomplete(
      `${name} did not judge the objects in ${object.apiVersion}: it does not serve that version${why}`,
    );
    return undefined;
  };
  const violationsOf = (object: KubeObject): Violation[] => {
    const { causes, pruned, rulesNotChecked } = crd.verdictOn({ object, keepStatus: true });
    if (rulesNotChecked)
      notes.warn(`${name} ran no validation rule on some objects that do not fit its schema; scan again once they do`);
    const refused = causes
      .filter((cause) => cause !== rulesNotChecked)
      .map(({ reason, field, message }) => ({ rule: reason, field, message, reason: reason as Reason }));
    const message = 'the schema lacks this field, so its stored value would be dropped';
    const dropped = pruned.map(({ field }) => ({
      rule: DROPPED,
      field,
      message,
      reason: 'FieldValueForbidden' as const,
    }));
    return [...refused, ...dropped].map((one) => ({ policy: name, action: 'deny', ...one }));
  };
  const findingsOn: ObjectJudge['findingsOn'] = (stored) => {
    const object = coversKind(anyVersion, kindOf(stored)) && inServedVersion(stored);
    if (!object) return undefined;
    const violations = violationsOf(object);
    const others = byWebhook
      ? []
      : bySchema.filter((same) => same.every((one) => one.apiVersion !== object.apiVersion));
    for (const { apiVersion, version } of others.flatMap((same) => same.slice(0, 1))) {
      // Versions may have different fields, which lint reports.
      for (const one of violationsOf({ ...object, apiVersion }))
        if (
          one.rule !== DROPPED &&
          !violations.some(({ field, message }) => field === one.field && message.startsWith(one.message))
        )
          violations.push({ ...one, message: `${one.message} (in version ${version})` });
    }
    return { violations, exempted: 0 };
  };
  const listed = [[], ...(byWebhook ? current.slice(1).map((one) => [one]) : [])];
  return listed.map((first) => ({ name, isCrd: true, kinds: [...first, ...served, anyVersion], findingsOn }));
}

/** Gives undefined if no judge applies. Either way, the object is accounted for. */
export function judgeObject(
  judges: readonly ObjectJudge[],
  object: KubeObject,
  notes: ScanNotes,
): JudgedObject | undefined {
  const found = distinctBy(judges, ({ findingsOn }) => findingsOn).flatMap(
    ({ findingsOn }) => findingsOn(object) ?? [],
  );
  if (found.length === 0) return void notes.outOfScope('another-kind');
  notes.judged();
  return {
    object: objectName(object),
    violations: found.flatMap(({ violations }) => violations),
    exempted: found.reduce((sum, { exempted }) => sum + exempted, 0),
  };
}
