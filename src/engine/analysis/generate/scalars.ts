// Strings, numbers and booleans for a schema, biased to the constants that rules compare them with.
import { cached } from '../../../model/index.js';
import type { Schema } from '../../schema/index.js';
import { alternativesOf, fitsBounds, passesRules } from './constraints.js';
import { guideFor, hintsFrom, type Literals } from './hints.js';
import { samplerFor } from './pattern.js';
import type { Random } from './random.js';
import { ASSORTED, FORMAT_SAMPLES, WORDS } from './samples.js';

export const NO_LITERALS: Literals = { constants: [], patterns: [] };

/** An object with a longer string would be near the size that etcd refuses. */
const LONGEST_STRING = 1_100_000;
const PARTS: [RegExp, ...RegExp[]] = [/^|$/g, /\w+/g, /[^/:@]+/g];
const TRIES = 40;
const TRIES_FOR_FIRST = 400;
const KNOWN_KEPT = 12;

export interface ScalarRequest {
  literals: Literals;
  /** The value being replaced, to stay near. */
  current?: unknown;
  /** Whether the value may break the rules of its own node. */
  ignoreRules?: boolean;
  /** Values that it must differ from. */
  taken?: ReadonlySet<unknown>;
}

function stringsIn(values: readonly unknown[]): string[] {
  return values.filter((value) => typeof value === 'string');
}

export function numbersIn(values: readonly unknown[]): (number | bigint)[] {
  return values.filter((value) => typeof value === 'number' || typeof value === 'bigint');
}

interface ValuePool {
  /** From the node's own rules. */
  literals: Literals;
  /** Values that passed them. */
  known: unknown[];
  tried: boolean;
}

export class ScalarGenerator {
  private readonly pools = new Map<Schema, ValuePool>();

  constructor(private readonly random: Random) {}

  /** The best of a bounded number of tries, so it may not fit. */
  make(given: Schema, request: ScalarRequest): unknown {
    const schema = this.random.pick(alternativesOf(given)) ?? given;
    const pool = this.poolFor(schema);
    const tries = pool.tried ? TRIES : TRIES_FOR_FIRST;
    pool.tried = true;
    let fallback: unknown;
    let value: unknown;
    for (let attempt = 0; attempt < tries; attempt++) {
      const own = pool.literals !== NO_LITERALS && this.random.chance(request.literals === NO_LITERALS ? 1 : 0.3);
      value = this.candidate(schema, own ? pool.literals : request.literals, request, pool.known, attempt);
      if (request.taken?.has(value) || !fitsBounds(value, schema)) continue;
      if (request.ignoreRules) return value;
      if (passesRules(value, schema)) {
        const short = typeof value !== 'string' || value.length < 200;
        if (short && pool.known.length < KNOWN_KEPT && !pool.known.includes(value)) pool.known.push(value);
        return value;
      }
      fallback ??= value;
    }
    return this.random.pick(pool.known) ?? fallback ?? value;
  }

  private poolFor(schema: Schema): ValuePool {
    return cached(this.pools, schema, () => {
      const guides = (schema['x-kubernetes-validations'] ?? []).map(({ rule }) => guideFor(rule, []));
      return { literals: hintsFrom(guides).fields[0] ?? NO_LITERALS, known: [], tried: false };
    });
  }

  private candidate(
    schema: Schema,
    literals: Literals,
    request: ScalarRequest,
    known: unknown[],
    attempt: number,
  ): unknown {
    const { random } = this;
    if (schema.enum?.length) {
      const named = schema.enum.filter((value) => literals.constants.includes(value));
      return random.pick(named.length > 0 && random.chance(0.5) ? named : schema.enum);
    }
    const types = schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : ['integer', 'string', 'boolean'];
    const type = schema.type || random.pick(types);
    if (type === 'boolean') return random.chance(0.5);
    const spread = request.taken ? request.taken.size * (1 + attempt) : 0;
    if (type !== 'string') return this.number(schema, literals, request.current, type === 'number', spread);
    // Rules see the decoded bytes.
    if (schema.format === 'byte' && literals !== NO_LITERALS) {
      return Buffer.from(this.string({}, literals, ['a'])).toString('base64');
    }
    const near = stringsIn([request.current, schema.default, schema.example, ...known]);
    // With nothing to aim at, plain values make the most readable object.
    const plain = literals === NO_LITERALS && attempt < 3;
    if (plain && attempt === 0 && typeof schema.example === 'string') return schema.example;
    const text = plain ? this.plainString(schema) : this.string(schema, literals, near);
    return spread > 2 && random.chance(0.7) ? this.withSerial(text, random.below(4 * spread)) : text;
  }

  private number(schema: Schema, literals: Literals, current: unknown, real: boolean, spread: number): number | bigint {
    const { random } = this;
    const anchors = random.pick([
      numbersIn(literals.constants),
      numbersIn(literals.constants),
      numbersIn([current]),
      numbersIn([schema.minimum, schema.maximum, schema.default]),
      [0, 1, 2, 3, 5],
    ]);
    const anchor = random.pick(anchors) ?? random.pick([schema.minimum ?? 1, 1, 2, random.pick([0, 10, 100, 100_000])]);
    const step = random.pick([0, 0, 1, -1, random.pick([2, -2, 10])]) + random.below(4 * spread);
    if (typeof anchor === 'bigint') return BigInt.asIntN(64, anchor + BigInt(step));
    // A schema's bounds are doubles, which are far apart at this size.
    if (Math.abs(anchor) > Number.MAX_SAFE_INTEGER && !real)
      return BigInt.asIntN(64, BigInt(anchor) + BigInt(step * 2048));
    const unit = Number(schema.multipleOf ?? 0);
    if (unit > 0) return (Math.round(anchor / unit) + step) * unit;
    return real ? anchor + step * random.pick([1, 0.5, 0.125, 1 / 1024]) : Math.round(anchor) + step;
  }

  private plainString({ format, pattern, minLength = 0 }: Schema): string {
    const { random } = this;
    const samples = FORMAT_SAMPLES.get(format?.replaceAll('-', '') ?? '');
    if (samples) return random.pick(samples) ?? '';
    const least = Math.min(Number(minLength), LONGEST_STRING);
    if (pattern) return samplerFor(pattern)?.sample(random, Math.max(least, 1 + random.below(4))) ?? '';
    return random.pick(WORDS).padEnd(least, 'a');
  }

  private string(schema: Schema, literals: Literals, near: string[]): string {
    const { random } = this;
    const constants = stringsIn(literals.constants);
    const matching = (patterns: readonly (string | undefined)[], length: number): string | undefined => {
      const pattern = random.pick(stringsIn(patterns));
      return pattern === undefined ? undefined : samplerFor(pattern)?.sample(random, length);
    };
    const piece = (): string =>
      random.pick([
        () => random.pick(constants),
        () => random.pick(constants),
        () => matching(literals.patterns, random.below(12)),
        () => matching([schema.pattern], random.below(24)),
        () => random.pick(near),
        () => random.pick(ASSORTED),
      ])() ?? this.plainString(schema);

    const size = random.pick(numbersIn(literals.constants));
    if (size !== undefined && size >= 0 && size < LONGEST_STRING && random.chance(0.6)) {
      const length = Math.max(0, Math.round(Number(size)) + random.pick([1, 1, 0, -1]));
      // The number may also be one that the text spells, or a count of its parts.
      if (random.chance(0.2)) return this.withPart(random.pick(near) ?? piece(), /\d+/g, String(length));
      if (length < 300 && random.chance(0.15)) return Array(length).fill('a').join(random.pick(constants));
      const sampled = random.chance(0.5) ? matching([schema.pattern, ...literals.patterns], length) : undefined;
      return sampled ?? this.resized(random.chance(0.5) ? piece() : (random.pick(near) ?? 'a'), length);
    }
    if (random.chance(0.5)) return piece();
    if (random.chance(0.3)) return this.withPart(random.pick(near) ?? piece(), random.pick(PARTS), piece());
    if (random.chance(0.6)) return piece() + piece() + (random.chance(0.4) ? piece() : '');
    const characters = [...piece()];
    characters.splice(random.below(characters.length + 1), random.below(2), random.chance(0.8) ? piece() : '');
    return characters.join('');
  }

  private withPart(text: string, parts: RegExp, replacement: string): string {
    const part = this.random.pick([...text.matchAll(parts)]);
    return part ? text.slice(0, part.index) + replacement + text.slice(part.index + part[0].length) : text;
  }

  /** Cuts or repeats a part of the text, which tends to keep its form. */
  private resized(text: string, length: number): string {
    const characters = [...(text || 'a')];
    const lacking = length - characters.length;
    const at = this.random.below(lacking < 0 ? length + 1 : characters.length);
    const part = characters.slice(at, at + this.random.pick([1, 1, 2, 4])).join('');
    const filling = lacking > 0 ? [...part.repeat(lacking)].slice(0, lacking).join('') : '';
    return characters.slice(0, at).join('') + filling + characters.slice(at + Math.max(0, -lacking)).join('');
  }

  /** One of many texts of the same form, for list items that must all differ. */
  private withSerial(text: string, serial: number): string {
    const letters = serial.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'.charAt(Number(digit)));
    return /\d/.test(text) && this.random.chance(0.7) ? text.replace(/\d+/, String(serial)) : text + letters;
  }
}
