import { pathText } from '../../../../model/index.js';
import { type LintCheck, withVersionsOf } from '../../check.js';
import { droppedFields } from '../../compat/dropped.js';
import { convertsByWebhook } from '../../kustomize.js';
import { named } from '../../wording.js';

const SIZE = '{type: object, properties: {size: {type: integer}}}';

export const storageDropsData: LintCheck = {
  code: 'compat/storage-drops-data',
  severity: 'error',
  summary: 'The storage version lacks a field that objects were stored with',
  details: 'With a conversion webhook, nothing is reported.',
  base: SIZE,
  bad: withVersionsOf({ v1: SIZE, v2: '{type: object}' }, 'v2'),
  good: withVersionsOf({ v1: SIZE, v2: SIZE }, 'v2'),
  crdChanged({ base, next, file }) {
    const [before, after] = [base.storage, next.storage];
    if (!before || !after) return false;
    // A version that stays served is compared field by field anyway.
    if (before.version === after.version && before.served && after.served) return false;
    const dropped = droppedFields(before, after);
    if (dropped.length === 0 || (before.version !== after.version && convertsByWebhook(next, file))) return false;
    return dropped.map(({ path, keys }) => ({
      message: `${named(path)} is now dropped: ${before.version} stored it, and the storage version ${after.version} lacks it`,
      keys,
      span: 'key',
      path: pathText(path),
      versions: [before.version],
      notes: ['the server prunes it from every write, in any version, and from each stored object at its next update'],
      help: [`add it to ${after.version}, or convert between the versions with a webhook`],
    }));
  },
};
