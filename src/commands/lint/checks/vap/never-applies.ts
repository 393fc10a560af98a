import { suggest } from '../../../../model/index.js';
import { type LintCheck, type Report, vapExample } from '../../check.js';
import type { VapContext } from '../../vaps.js';

function misspeltResources({ vap, binding, models }: VapContext): Report[] {
  const at = ['spec', vap ? 'matchConstraints' : 'matchResources', 'resourceRules'];
  return ((vap ?? binding)?.match.rules ?? []).flatMap(({ apiGroups, resources }, index) => {
    const plurals = models.filter(({ group }) => apiGroups.includes(group)).map(({ plural }) => plural);
    return resources.flatMap((resource, place) => {
      const [plural = ''] = resource.split('/');
      const hint = plural !== '*' && !plurals.includes(plural) && suggest(plural, plurals, 1);
      return hint
        ? { message: `no CRD here has the resource "${plural}"${hint}`, keys: [...at, index, 'resources', place] }
        : [];
    });
  });
}

function misspeltPolicy({ binding, policyNames, boundNames }: VapContext): Report[] {
  if (!binding || policyNames.includes(binding.policyName)) return [];
  const unbound = policyNames.filter((name) => !boundNames.includes(name));
  const hint = suggest(binding.policyName, unbound, 2);
  return hint
    ? [{ message: `no policy here is named "${binding.policyName}"${hint}`, keys: ['spec', 'policyName'] }]
    : [];
}

export const vapNeverApplies: LintCheck = {
  code: 'vap/never-applies',
  severity: 'warning',
  summary: "A resource or a binding's `policyName` is nearly, but not quite, one among the inputs",
  details: 'The server accepts both mistakes, and then allows every request.',
  bad: vapExample('object.spec.size < 5', 'widget'),
  good: vapExample('object.spec.size < 5'),
  vap: (context) => [...misspeltResources(context), ...misspeltPolicy(context)],
};
