import type { LintCheck } from '../../check.js';

export const subresourceChanged: LintCheck = {
  code: 'compat/subresource-changed',
  severity: 'error',
  summary: 'A subresource is gone, or status became one',
  base: 'spec: {versions: [{subresources: {status: {}}}]}',
  bad: 'spec: {versions: [{subresources: {}}]}',
  good: 'spec: {versions: [{subresources: {status: {}}}]}',
  versionChanged: (base, next) =>
    (['status', 'scale'] as const).flatMap((which) => {
      const [had, has] = [base, next].map(({ definition }) => definition.subresources?.[which] !== undefined);
      if (had === has || (has && which === 'scale')) return [];
      const message = `${next.version} ${has ? 'now has a' : 'no longer has the'} ${which} subresource`;
      const notes = [has ? 'a write to the main resource no longer changes status' : `a write to /${which} gets 404`];
      return { message, keys: [...next.keys, 'subresources', which], span: 'key', notes, identity: `${which} ${has}` };
    }),
};
