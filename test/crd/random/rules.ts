// Random well-typed rules for a schema, over every library that a CRD may call.
import { SPECIAL_TEXTS, WORDS } from './values.js';

const quoted = (texts) => texts.map((text) => `'${text}'`);

const LITERALS = {
  bool: ['true', 'false'],
  int: ['0', '1', '2', '3', '-1', '10', '9223372036854775807'],
  double: ['0.0', '0.5', '1.5', '-2.0', '1e6'],
  string: quoted(WORDS),
  bytes: ["b'a'", "b'abc'", "b''"],
  time: ["timestamp('2024-01-01T00:00:00Z')", "timestamp('2030-03-31T23:59:59.5+02:00')"],
  span: ["duration('1h')", "duration('90s')", "duration('-1.5ms')"],
  ints: ['[1, 2, 3]', '[2, 1]', '[0]'],
  strings: ["['a', 'b']", "['b', 'ab', 'a']"],
  regex: quoted(['^a', '[a-z]+', '^[0-9]*$', 'b$|^A', '(?i)a.?', '^.{2}$']),
  ...Object.fromEntries(Object.entries(SPECIAL_TEXTS).map(([kind, texts]) => [kind, quoted(texts)])),
  order: ['<', '<=', '>', '>=', '==', '!='],
};

/** `«int»` is any int expression; `«bool x:int»` is a bool expression that may also use `x`. */
const FORMS = {
  bool: [
    ...['int', 'int', 'int', 'double', 'string', 'string', 'time', 'span', 'bytes'].map((t) => `«${t}» «order» «${t}»`),
    ...`«bool» && «bool»;«bool» || «bool»;!«bool»;«bool» ? «bool» : «bool»;«bool» == «bool»;«int» < «double»
    «int» in «ints»;«string» in «strings»;«ints» == «ints»;«strings» != «strings»;uint(«int») > 1u
    «ints».all(x, «bool x:int»);«strings».exists(s, «bool s:string»);«ints».exists_one(x, «bool x:int»)
    «ints».all(i, v, «bool i:int v:int»);«strings».existsOne(i, s, «bool i:int s:string»)
    «string».startsWith(«string»);«string».endsWith(«string»);«string».contains(«string»);«string».matches(«regex»)
    «string».matches(«string»);«ints».isSorted();«strings».isSorted();sets.contains(«ints», «ints»)
    sets.intersects(«strings», «strings»);sets.equivalent(«ints», «ints»);«ints»[?«int»].hasValue()
    isIP(«ip»);ip(«ip»).isLoopback();ip.isCanonical(«ip»);ip(«ip») == ip(«ip»);ip(«ip»).isGlobalUnicast();isCIDR(«cidr»)
    cidr(«cidr»).containsIP(«ip»);cidr(«cidr»).containsCIDR(cidr(«cidr»));cidr(«cidr») == cidr(«cidr»).masked()
    isQuantity(«quantity»);quantity(«quantity»).isLessThan(quantity(«quantity»));quantity(«quantity»).isInteger()
    isURL(«url»);'x' in url(«url»).getQuery();isSemver(«semver»);isSemver(«semver», true)
    semver(«semver»).isGreaterThan(semver(«semver», true));format.dns1123Label().validate(«string»).hasValue()
    !format.named('labelValue').value().validate(«string»).hasValue();optional.ofNonZeroValue(«int»).hasValue()
    {'a': «int», 'b': «int»}.exists(k, v, k == 'a' && v > 1);«ints».transformMap(i, v, v + i).size() > 1`.split(
      /;|\n\s*/,
    ),
  ],
  int: `«int» + «int»;«int» - «int»;«int» * «int»;«int» / «int»;«int» % «int»;-(«int»);«bool» ? «int» : «int»
    size(«string»);«ints».size();size(«strings»);size(«bytes»);«ints»[«int»];«ints».sum();«ints».min();«ints».max()
    «ints».indexOf(«int»);«strings».lastIndexOf(«string»);«string».indexOf(«string»);«string».lastIndexOf(«string»)
    int(«double»);int(«string»);«ints».first().orValue(«int»);«ints»[?«int»].optMap(n, n + 1).orValue(0)
    «time».getFullYear();«time».getHours('Europe/Paris');«time».getDayOfWeek('-08:00');«span».getMinutes();int(«time»)
    ip(«ip»).family();cidr(«cidr»).prefixLength();quantity(«quantity»).asInteger();sign(quantity(«quantity»).sub(«int»))
    quantity(«quantity»).compareTo(quantity(«quantity»));semver(«semver»).minor();{'a': 1, 'ab': 2}[«string»]`.split(
    /;|\n\s*/,
  ),
  double: `«double» + «double»;«double» * «double»;«double» / «double»;double(«int»);double(«string»)
    quantity(«quantity»).asApproximateFloat()`.split(/;|\n\s*/),
  string: `«string» + «string»;«string».lowerAscii();«string».upperAscii();«string».trim();«string».charAt(«int»)
    «string».substring(«int»);«string».substring(«int», «int»);«string».replace(«string», «string»);«strings»[«int»]
    «strings».join(«string»);«string».find(«regex»);«strings».max();«bool» ? «string» : «string»;strings.quote(«string»)
    '%d of %s'.format([«int», «string»]);'%s %.2f'.format([«ints», «double»]);'%s, %s'.format([«time», «span»])
    string(«int»);string(«double»);string(«bytes»);string(«span»);string(«time»);string(ip(«ip»))
    url(«url»).getHost();url(«url»).getEscapedPath();url(«url»).getPort();«strings».last().orValue(«string»)`.split(
    /;|\n\s*/,
  ),
  bytes: ['bytes(«string»)', '«bytes» + «bytes»'],
  time: ['«time» + «span»', '«time» - «span»'],
  span: ['«time» - «time»', '«span» + «span»'],
  ints: `«ints» + «ints»;[«int», «int»];«ints».filter(x, «bool x:int»);«ints».map(x, «int x:int»)
    «strings».map(s, size(s));«ints».transformList(i, v, «int i:int v:int»);[?«ints»[?1], «int»]`.split(/;|\n\s*/),
  strings: `«strings» + «strings»;[«string», «string»];«string».split(«string»);«string».findAll(«regex»)
    «strings».filter(s, «bool s:string»);«strings».map(s, «bool s:string», «string s:string»)`.split(/;|\n\s*/),
};

const FORMAT_KINDS = { byte: 'bytes', date: 'time', 'date-time': 'time', duration: 'span' };
const SCALAR_KINDS = { boolean: 'bool', integer: 'int', number: 'double' };
const SPELLINGS = { 'a-b': 'a__dash__b', 'x.y': 'x__dot__y', if: '__if__' };

function kindOf(schema) {
  if (schema.type === 'string') return FORMAT_KINDS[schema.format] ?? 'string';
  if (schema.type === 'array') return { int: 'ints', string: 'strings' }[kindOf(schema.items)];
  return SCALAR_KINDS[schema.type];
}

export class Rules {
  constructor(private readonly dice) {}

  /** What can be read from a value, as `[kind, expression]`. */
  private reads(path, schema, depth = 0) {
    const kind = kindOf(schema);
    const found = kind ? [[kind, path]] : [];
    if (SPECIAL_TEXTS[schema.title]) found.push([schema.title, path]);
    if (schema['x-kubernetes-int-or-string']) {
      found.push(['int', `(type(${path}) == int ? int(${path}) : size(${path}))`], ['bool', `(${path} > 1)`]);
    }
    if (depth > 2) return found;
    for (const [name, property] of Object.entries(schema.properties ?? {})) {
      const field = SPELLINGS[name] ?? name;
      if (/^\d/.test(name) || !(property.type || property['x-kubernetes-int-or-string'])) continue;
      found.push(['bool', `has(${path}.${field})`], ...this.reads(`${path}.${field}`, property, depth + 1));
      const inner = kindOf(property);
      if (inner) found.push([inner, `${path}.?${field}.orValue(${this.dice.pick(LITERALS[inner])})`]);
    }
    if (schema['x-kubernetes-embedded-resource'])
      found.push(['string', `${path}.kind`], ['string', `${path}.metadata.name`]);
    const element = schema.items ?? schema.additionalProperties;
    if (element?.type) {
      const variable = `e${depth}`;
      const test = this.expression(
        'bool',
        this.reads(schema.items ? variable : `${path}[${variable}]`, element, depth + 1),
        1,
      );
      found.push(['int', `size(${path})`], ...this.reads(`${path}[${schema.items ? 0 : "'a'"}]`, element, depth + 1));
      // Go walks a map in random order, so which of several errors it meets first would vary.
      if (schema.items) found.push(['bool', `${path}.${this.dice.pick(['all', 'exists'])}(${variable}, ${test})`]);
      else found.push(['bool', `('a' in ${path})`], ['bool', `${path}.all(k, size(k) < 3)`]);
    }
    return found;
  }

  private expression(kind, reads, depth) {
    const { dice } = this;
    const fitting = reads.filter(([found]) => found === kind);
    if (!FORMS[kind] || depth <= 0 || (kind !== 'bool' && dice.chance(0.45))) {
      return fitting.length > 0 && dice.chance(0.75) ? dice.pick(fitting)[1] : dice.pick(LITERALS[kind]);
    }
    // Of a few forms, prefer one that can use the data.
    const forms = dice.several(3, 3, () => dice.pick(FORMS[kind]));
    const form = forms.find((one) => reads.some(([found]) => one.includes(`«${found}»`))) ?? forms[0];
    const text = form.replace(/«(.*?)»/g, (_, hole) => {
      const [wanted, ...variables] = hole.split(' ');
      const bound = variables.map((variable) => variable.split(':').reverse());
      const outer = reads.filter(([, read]) => !bound.some(([, name]) => name === read));
      return this.expression(wanted, [...outer, ...bound, ...bound], depth - 1);
    });
    return /» \S+ «|^[!-]| [>in]+ /.test(form) ? `(${text})` : text;
  }

  private transition(schema) {
    const forms = ['self == oldSelf', 'self != oldSelf'];
    if (schema.type === 'array')
      forms.push('oldSelf.all(x, x in self)', 'size(self + oldSelf) < 4', 'oldSelf + self == self');
    for (const name of Object.keys(schema.properties ?? {}).filter((one) => /^[a-e]$/.test(one))) {
      forms.push(`has(self.${name}) == has(oldSelf.${name})`, `self.?${name} == oldSelf.?${name}`);
    }
    return this.dice.pick(forms);
  }

  /** One entry of x-kubernetes-validations. `paired` says whether the node can have an old value. */
  entry(schema, paired) {
    const { dice } = this;
    const withOld = paired && dice.chance(0.4);
    const optionalOldSelf = withOld && dice.chance(0.3);
    const old = optionalOldSelf ? dice.pick(['oldSelf.value()', 'oldSelf.orValue(self)']) : 'oldSelf';
    const reads = [...this.reads('self', schema), ...(withOld ? this.reads(old, schema) : [])];
    let rule = this.expression('bool', reads, dice.between(1, 3));
    if (withOld && (dice.chance(0.4) || !rule.includes('oldSelf')))
      rule = this.transition(schema).replaceAll('oldSelf', old);
    if (optionalOldSelf && dice.chance(0.6)) rule = `!oldSelf.hasValue() || ${rule}`;
    const names = Object.keys(schema.properties ?? (schema.additionalProperties ? { 'k.1': 0 } : {}));
    return {
      rule,
      ...(optionalOldSelf && { optionalOldSelf }),
      ...(dice.chance(0.3) && { message: ' it is wrong ' }),
      ...(dice.chance(0.35) && { messageExpression: this.expression('string', reads, 2) }),
      ...(dice.chance(0.15) && { reason: `FieldValue${dice.pick(['Forbidden', 'Required', 'Duplicate', 'Invalid'])}` }),
      ...(names.length > 0 && dice.chance(0.25) && { fieldPath: `['${dice.pick(names)}']` }),
    };
  }
}
