import type { KeyPath, Position } from '../../model/index.js';
import type { Stream } from './events.js';
import { EVENT_ID, type Event, getScalarValue, SCALAR_STYLE, type ScalarEvent } from './js-yaml.js';
import { plainKey } from './scalars.js';

const { DOCUMENT, SCALAR, SEQUENCE, MAPPING, ALIAS, POP } = EVENT_ID;
const ESCAPE_LENGTHS: Record<string, number> = { x: 4, u: 6, U: 10 };

/** Where a node begins, or -1 for an empty one. */
export function startOf(event: Event): number {
  if (event.type === ALIAS) return event.anchorStart - 1;
  if (event.type === SEQUENCE || event.type === MAPPING) return event.start;
  if (event.type !== SCALAR) return -1;
  return event.valueStart - (isQuoted(event) ? 1 : 0);
}

export function isQuoted({ style }: ScalarEvent): boolean {
  return style === SCALAR_STYLE.SINGLE_QUOTED || style === SCALAR_STYLE.DOUBLE_QUOTED;
}

/** Finds where the value at a path of keys is written. Nodes are named by the index of their event. */
export class Locator {
  private readonly roots: number[] = [];
  /** For each node, the event after it; for an alias, `anchored` has the node it stands for. */
  private readonly after: Int32Array;
  private readonly anchored = new Map<number, number>();

  constructor(private readonly stream: Stream) {
    this.after = new Int32Array(stream.events.length);
    const open: number[] = [];
    const anchors = new Map<string, number>();
    stream.events.forEach((event, index) => {
      this.after[event.type === POP ? (open.pop() as number) : index] = index + 1;
      if (event.type === DOCUMENT) this.roots.push(index + 1);
      if (event.type === DOCUMENT || event.type === SEQUENCE || event.type === MAPPING) open.push(index);
      if (event.type === DOCUMENT || event.type === POP || event.anchorStart === -1) return;
      const name = stream.source.text.slice(event.anchorStart, event.anchorEnd);
      if (event.type === ALIAS) this.anchored.set(index, anchors.get(name) ?? index);
      else anchors.set(name, index);
    });
  }

  /** A path that leads nowhere gives the place of the last key that exists. */
  locate(document: number, path: KeyPath, within?: number | 'key'): Position {
    let node = this.roots[document] ?? 0;
    let key = node;
    for (const step of path) {
      const entry = this.child(node, step);
      if (!entry) return this.positionOf(key);
      [key, node] = entry;
    }
    const event = this.event(this.resolve(node));
    if (within === 'key' || startOf(event) < 0) return this.positionOf(key);
    if (event.type !== SCALAR || (within === undefined && event.style < SCALAR_STYLE.LITERAL_BLOCK)) {
      return this.positionOf(node);
    }
    return this.stream.source.position(offsetInScalar(this.stream.source.text, event, within ?? 0));
  }

  private event(node: number): Event {
    return this.stream.events[node] ?? { type: POP };
  }

  private resolve(node: number): number {
    return this.anchored.get(node) ?? node;
  }

  private positionOf(node: number): Position {
    let before = node;
    while (before > 0 && startOf(this.event(before)) < 0) before--;
    return this.stream.source.position(Math.max(0, startOf(this.event(before))));
  }

  private children(node: number): number[] {
    const nodes: number[] = [];
    for (let at = node + 1; this.event(at).type !== POP; at = this.after[at] as number) nodes.push(at);
    return nodes;
  }

  /** The key and the value. As in the data, the last of two equal keys counts. */
  private child(parent: number, step: string | number): [number, number] | undefined {
    const node = this.resolve(parent);
    const { type } = this.event(node);
    if (type !== SEQUENCE && type !== MAPPING) return undefined;
    const nodes = this.children(node);
    if (type === SEQUENCE) {
      const item = nodes[Number(step)];
      return item === undefined ? undefined : [item, item];
    }
    for (let index = nodes.length - 2; index >= 0; index -= 2) {
      const [key, value] = nodes.slice(index, index + 2) as [number, number];
      const name = this.nameOf(key);
      if (name === String(step)) return [key, value];
      if (name !== '<<') continue;
      const merged = this.resolve(value);
      for (const from of this.event(merged).type === SEQUENCE ? this.children(merged) : [merged]) {
        const entry = this.child(from, step);
        if (entry) return entry;
      }
    }
    return undefined;
  }

  private nameOf(key: number): string | undefined {
    const event = this.event(this.resolve(key));
    if (event.type !== SCALAR) return undefined;
    const text = getScalarValue(this.stream.source.text, event);
    return event.style === SCALAR_STYLE.PLAIN ? plainKey(text) : text;
  }
}

function isBlank(char: string | undefined): boolean {
  return char === ' ' || char === '\n' || char === '\t' || char === '\r';
}

// Folding and indentation change only white space, so the value and its source are walked side by side, with white
// space passed over in both.
function offsetInScalar(text: string, event: ScalarEvent, offset: number): number {
  const value = getScalarValue(text, event);
  let at = event.valueStart;
  let afterLast = at;
  for (let index = 0; index < value.length && at < event.valueEnd; ) {
    const escaped = event.style === SCALAR_STYLE.DOUBLE_QUOTED && text[at] === '\\' ? text[at + 1] : undefined;
    if (isBlank(value[index])) {
      index++;
    } else if (isBlank(text[at])) {
      at++;
    } else if (escaped !== undefined && (isBlank(escaped) || 'ntr'.includes(escaped))) {
      at += 2;
    } else if (index >= offset) {
      return at;
    } else {
      const doubled = event.style === SCALAR_STYLE.SINGLE_QUOTED && text[at] === "'";
      at += escaped === undefined ? (doubled ? 2 : 1) : (ESCAPE_LENGTHS[escaped] ?? 2);
      index += escaped === 'U' && (value.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
      afterLast = at;
    }
  }
  return afterLast;
}
