import type { Schema } from '../../src/engine/schema/index.js';

export const VERSION_SCHEMA: Schema = { type: 'object', properties: { namespace: { type: 'string' } } };

/** A rule for each library, and the first version whose server takes it in a new CRD. */
export const FIRST_ACCEPTED: Record<string, string | undefined> = {
  "quantity('1').isInteger() && sign(quantity('1')) == 1": '1.30',
  "isURL('/a') && 'a'.find('a') == 'a' && [1].isSorted()": '1.30',
  "'%d'.format([1]) == strings.quote('1')": '1.30',
  'sets.contains([1], [1]) && 1 < 1.5': '1.30',
  'optional.of(1).optFlatMap(x, optional.of(x)).hasValue()': '1.30',
  "self.?__namespace__.orValue('') == ''": '1.30',
  "isIP('::') && type(ip('::')) == net.IP": '1.31',
  "isCIDR('::/0')": '1.31',
  "format.uuid().validate('a').hasValue()": '1.32',
  "self.namespace == ''": '1.32',
  '[1].all(i, v, i < v)': '1.33',
  '[1].transformList(i, v, v) == [1]': '1.33',
  '[1].first() == [1].last()': '1.33',
  'size(optional.unwrap([optional.of(1)])) == size([optional.of(1)].unwrapOpt())': '1.33',
  "isSemver('1.0.0')": '1.34',
  "semver('v1', true).major() == 1": '1.34',
  '[2, 1].sort() == [1, 2]': '1.35',
  '[2, 1].sortBy(x, -x) == lists.range(2)': '1.35',
  "'ab'.reverse() == 'ba'": undefined,
  'math.abs(1) == 1': undefined,
};
