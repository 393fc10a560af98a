import { isObject, type JsonObject, setOwn } from '../../model/index.js';
import type { Stream } from './events.js';
import { EVENT_ID, type Event, getScalarValue, SCALAR_STYLE, type ScalarEvent } from './js-yaml.js';
import { MAX_ALIAS_VALUES, MAX_DEPTH, TOO_DEEP } from './limits.js';
import { startOf } from './locate.js';
import type { Document } from './parse.js';
import { plainKey, plainScalar, type YamlScalar } from './scalars.js';

interface Constructed extends Pick<Document, 'value' | 'syntaxWarnings'> {
  /** The offset of a mapping, or -1 for any other document. */
  start: number;
}

const { SCALAR, SEQUENCE, MAPPING, ALIAS, POP } = EVENT_ID;
const NONE = -1;
const UNFINISHED = Symbol('unfinished');

const TAG_TYPES: Record<string, (value: YamlScalar) => boolean> = {
  '!!int': (value) => typeof value === 'bigint' || Number.isInteger(value),
  '!!float': (value) => typeof value === 'bigint' || typeof value === 'number',
  '!!bool': (value) => typeof value === 'boolean',
  '!!null': (value) => value === null,
};

/** The value of each document in the stream, as kubectl would send it. No two places share a value. */
export function construct(stream: Stream, anchors?: Map<string, unknown>): Constructed[] {
  return new Builder(stream, anchors).documents();
}

class Builder {
  private readonly text: string;
  private readonly events: Event[];
  private anchors = new Map<string, unknown>();
  private next = 0;
  private aliased = 0;
  private syntaxWarnings: Constructed['syntaxWarnings'][number][] = [];

  constructor(
    private readonly stream: Stream,
    private readonly sharedAnchors: Map<string, unknown> | undefined,
  ) {
    this.text = stream.source.text;
    this.events = stream.events;
  }

  documents(): Constructed[] {
    const documents: Constructed[] = [];
    while (this.next < this.events.length) {
      this.anchors = this.sharedAnchors ?? new Map();
      this.syntaxWarnings = [];
      const root = this.events[++this.next];
      const start = root?.type === MAPPING ? root.start : NONE;
      documents.push({ value: this.node(1), syntaxWarnings: this.syntaxWarnings, start });
      this.next++;
    }
    return documents;
  }

  private fail(reason: string, event: Event): never {
    throw this.stream.source.error(reason, startOf(event));
  }

  private node(depth: number): unknown {
    const event = this.events[this.next++] as Exclude<Event, { type: typeof POP | typeof EVENT_ID.DOCUMENT }>;
    if (event.anchorStart === NONE) return this.content(event, depth);
    const name = this.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === ALIAS) {
      const value = this.anchors.get(name);
      // The name is not shown, since it may be a Secret's value that lacks its quotes.
      if (value === undefined)
        this.fail('the alias has no anchor before it; quote a value that starts with "*"', event);
      if (value === UNFINISHED) this.fail(`the alias *${name} is inside its own anchor`, event);
      return this.copy(value, depth, event);
    }
    this.anchors.set(name, UNFINISHED);
    const value = this.content(event, depth);
    this.anchors.set(name, value);
    return value;
  }

  private content(event: Event, depth: number): unknown {
    if (event.type === SCALAR) return this.scalar(event);
    if (depth > MAX_DEPTH) this.fail(TOO_DEEP, event);
    if (event.type === MAPPING) return this.mapping(depth);
    const list: unknown[] = [];
    while (event.type === SEQUENCE && (this.events[this.next] as Event).type !== POP) list.push(this.node(depth + 1));
    this.next++;
    return list;
  }

  private mapping(depth: number): JsonObject {
    const mapping: JsonObject = {};
    let merged = false;
    for (let event = this.events[this.next] as Event; event.type !== POP; event = this.events[this.next] as Event) {
      const key = this.key(event, depth);
      const value = this.node(depth + 1);
      if (key === '<<' && event.type === SCALAR && event.style === SCALAR_STYLE.PLAIN) {
        this.merge(mapping, value, event);
        merged = true;
        continue;
      }
      if (mapping[key] !== undefined && !merged && Object.hasOwn(mapping, key)) {
        this.syntaxWarnings.push({
          reason: `the key "${key}" is given twice`,
          key,
          ...this.stream.source.position(startOf(event)),
        });
      }
      setOwn(mapping, key, value);
    }
    this.next++;
    return mapping;
  }

  private key(event: Event, depth: number): string {
    let key: unknown;
    if (event.type === SCALAR && event.anchorStart === NONE && event.tagStart === NONE) {
      this.next++;
      const text = getScalarValue(this.text, event);
      key = event.style === SCALAR_STYLE.PLAIN ? plainKey(text) : text;
    } else {
      key = this.node(depth + 1);
    }
    if (typeof key === 'string') return key;
    if (key === undefined || key === null) this.fail('a key cannot be null or empty; quote it', event);
    if (typeof key !== 'object') return String(key);
    return this.fail('a key cannot be a list or a map; if this is a template, render it first', event);
  }

  // Unlike the YAML specification, kubectl lets merged keys replace those written above the `<<`.
  private merge(mapping: JsonObject, value: unknown, event: Event): void {
    for (const from of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isObject(from)) this.fail('the value of << must be a map or a list of maps', event);
      for (const key of Object.keys(from)) setOwn(mapping, key, from[key]);
    }
  }

  private scalar(event: ScalarEvent): YamlScalar {
    const text = getScalarValue(this.text, event);
    if (event.tagStart === NONE) return event.style === SCALAR_STYLE.PLAIN ? this.typed(text, event) : text;
    const tag = this.text.slice(event.tagStart, event.tagEnd).replace(/^!<tag:yaml.org,2002:(.*)>$/, '!!$1');
    if (tag === '!!binary') return Buffer.from(text, 'base64').toString();
    const fits = TAG_TYPES[tag];
    if (fits) {
      const value = this.typed(text, event);
      return fits(value) ? value : this.fail(`the value is not a ${tag}`, event);
    }
    if (!tag.startsWith('!!')) {
      // The tag is not shown, since it may be a Secret's value that lacks its quotes.
      const reason = 'YAML reads this as a tag and drops it; quote a value that starts with "!"';
      this.syntaxWarnings.push({ reason, ...this.stream.source.position(event.tagStart) });
    }
    return text;
  }

  private typed(text: string, event: Event): YamlScalar {
    const value = plainScalar(text);
    if (typeof value === 'number' && !Number.isFinite(value)) this.fail(`JSON has no number ${text}; quote it`, event);
    return value;
  }

  private copy(value: unknown, depth: number, alias: Event): unknown {
    this.aliased += typeof value === 'string' ? 1 + value.length / 100 : 1;
    if (this.aliased > MAX_ALIAS_VALUES) {
      this.fail(`aliases expand to more than ${MAX_ALIAS_VALUES} values, which is the limit`, alias);
    }
    if (typeof value !== 'object' || value === null) return value;
    if (depth > MAX_DEPTH) this.fail(TOO_DEEP, alias);
    if (Array.isArray(value)) return value.map((item) => this.copy(item, depth + 1, alias));
    const mapping: JsonObject = {};
    for (const [key, item] of Object.entries(value)) setOwn(mapping, key, this.copy(item, depth + 1, alias));
    return mapping;
  }
}
