// ValidatingAdmissionPolicies as judges of a history.

import type { KubeObject } from '../../../model/index.js';
import { admit, type CheckResult, describeParamsNotFound, vapsCover } from '../../admission/index.js';
import type { VapSet } from '../../vap/index.js';
import { needsOldObject } from './first-writes.js';
import type { Tally } from './tally.js';
import type { AuditedResource, Observation } from './types.js';
import { VapObjects } from './vap-objects.js';

const STORED = ['', 'status'];
const ONLY_STORED = 'a history holds only objects and their status';

export class HistoryVaps {
  readonly objects: VapObjects;

  constructor(
    private readonly vaps: VapSet,
    private readonly tally: Tally,
  ) {
    this.objects = new VapObjects(vaps);
    const isUnseen = (resource: string): boolean => ![...STORED, '*'].includes(resource.split('/')[1] ?? '');
    for (const { name, match } of vaps.bound)
      for (const resource of match.rules.flatMap(({ resources }) => resources.filter(isUnseen)))
        tally.markIncomplete(`${name} is not judged on ${resource}: ${ONLY_STORED}`);
  }

  get resources(): AuditedResource[] {
    return this.vaps.bound
      .flatMap(({ match }) => match.rules)
      .flatMap(({ apiGroups, resources }) =>
        apiGroups.flatMap((group) => resources.map((one) => ({ group, resource: one.replace(/\/.*/, ''), kind: '*' }))),
      );
  }

  /** Takes a stored write to `GROUP/RESOURCE/SUBRESOURCE`, which a rule on every subresource would have been sent. */
  noteSubresource(route: string, { file, line }: Pick<Observation, 'file' | 'line'>): void {
    const [group = '', resource, subresource] = route.split('/');
    const takes = ({ apiGroups, resources }: (typeof this.vaps.bound)[number]['match']['rules'][number]): boolean =>
      [group, '*'].some((one) => apiGroups.includes(one)) &&
      [`${resource}/*`, '*/*'].some((one) => resources.includes(one));
    for (const { name } of this.vaps.bound.filter(({ match }) => match.rules.some(takes)))
      this.tally.markIncomplete(`${file}:${line}: ${name} is not judged on ${resource}/${subresource}: ${ONLY_STORED}`);
  }

  subresourcesFor({ object, resource }: Observation): string[] {
    return STORED.filter((subresource) => vapsCover({ vaps: this.vaps }, object, subresource, resource));
  }

  /** Undefined if no policy matches the request. */
  judgeWrite(
    { object, resource, userInfo, millis }: Observation,
    request: { subresource: string; oldObject: KubeObject | undefined } | { operation: 'DELETE'; object: KubeObject },
  ): CheckResult | undefined {
    if ('subresource' in request && !STORED.includes(request.subresource)) return undefined;
    const write = { object, resource, userInfo, now: millis, ...request };
    const { result } = admit({ vaps: this.vaps }, write, { everyAction: true });
    const stale = result.matched.length > 0 ? this.objects.stale.values() : [];
    for (const message of [...(result.unjudged ?? []), ...stale]) this.tally.markIncomplete(message);
    for (const missing of result.paramsNotFound ?? []) this.tally.warn(describeParamsNotFound(missing));
    return result.matched.length > 0 ? result : undefined;
  }

  /** Whether a validation, or with none named every one of the policy, needs no old object. */
  isOldFree(policy: string, id?: string): boolean {
    const validations = this.vaps.bound.find(({ name }) => name === policy)?.validations ?? [];
    const named = validations.filter((one) => one.id === id);
    const asked = named.length > 0 ? named : validations;
    return asked.length > 0 && !asked.some((one) => needsOldObject(one, one.messageExpression));
  }
}
