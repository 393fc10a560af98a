// Reads which version of which object is in a body or a watch event, in JSON or in protobuf. Nothing is written back.

import { listAt, stringAt } from '../../../model/index.js';

export type WireFormat = 'json' | 'protobuf';

/** A field that the object lacks is `''`. */
export interface ObjectVersion {
  namespace: string;
  name: string;
  uid: string;
  resourceVersion: string;
}

export function wireFormatOf(contentType = ''): WireFormat | undefined {
  if (contentType.startsWith('application/vnd.kubernetes.protobuf')) return 'protobuf';
  return contentType.startsWith('application/json') ? 'json' : undefined;
}

const NOTHING = Buffer.alloc(0);
/** The bytes `k8s\0`, which come before a protobuf object's envelope. */
const MAGIC_LENGTH = 4;
const FRAME_HEADER = 4;
const [VARINT, LENGTH_DELIMITED] = [0, 2];

/** Each string or message with this field number. The messages read here hold only those and integers. */
function* fieldsOf(message: Buffer, wanted: number): Generator<Buffer> {
  let at = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = message.readUInt8(at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  while (at < message.length) {
    const [tag, value] = [varint(), varint()];
    if (tag % 8 === VARINT) continue;
    if (tag % 8 !== LENGTH_DELIMITED) throw new Error('it is not a Kubernetes protobuf message');
    if (tag >>> 3 === wanted) yield message.subarray(at, at + value);
    at += value;
  }
}

const fieldAt = (message: Buffer, number: number): Buffer => fieldsOf(message, number).next().value ?? NOTHING;
/** The `raw` field of a `runtime.Unknown`. */
const unwrapped = (body: Buffer): Buffer => fieldAt(body.subarray(MAGIC_LENGTH), 2);

/** Every kind has its `ObjectMeta` in field 1. */
function versionInProtobuf(object: Buffer): ObjectVersion {
  const metadata = fieldAt(object, 1);
  const text = (number: number): string => fieldAt(metadata, number).toString();
  return { name: text(1), namespace: text(3), uid: text(5), resourceVersion: text(6) };
}

function versionInJson(object: unknown): ObjectVersion {
  const text = (name: string): string => stringAt(object, 'metadata', name) ?? '';
  return {
    name: text('name'),
    namespace: text('namespace'),
    uid: text('uid'),
    resourceVersion: text('resourceVersion'),
  };
}

export function readObjectVersion(body: Buffer, format: WireFormat): ObjectVersion {
  return format === 'json' ? versionInJson(JSON.parse(body.toString())) : versionInProtobuf(unwrapped(body));
}

export function readListVersions(body: Buffer, format: WireFormat): ObjectVersion[] {
  if (format === 'json') return listAt(JSON.parse(body.toString()), 'items').map(versionInJson);
  return Array.from(fieldsOf(unwrapped(body), 2), versionInProtobuf);
}

export interface WireEvent {
  type: string;
  object: ObjectVersion;
}

export function readWatchEvent(frame: Buffer, format: WireFormat): WireEvent {
  if (format === 'json') {
    const { type, object } = JSON.parse(frame.toString());
    return { type: String(type), object: versionInJson(object) };
  }
  const event = frame.subarray(FRAME_HEADER);
  return { type: fieldAt(event, 1).toString(), object: versionInProtobuf(unwrapped(fieldAt(fieldAt(event, 2), 1))) };
}

/** Cuts a watch into its events: a line each in JSON, and in protobuf a length and that many bytes. */
export class FrameSplitter {
  private parts: Buffer[] = [];
  private length = 0;

  constructor(private readonly format: WireFormat) {}

  /** The frames that this chunk completes, with every byte of each. */
  *push(chunk: Buffer): Generator<Buffer> {
    for (let rest = chunk; rest.length > 0; ) {
      const missing = this.missing(rest);
      this.parts.push(rest.subarray(0, missing));
      this.length += Math.min(missing, rest.length);
      if (missing <= rest.length) yield this.take();
      rest = rest.subarray(missing);
    }
  }

  /** The bytes of the frame that has begun. */
  take(): Buffer {
    const frame = Buffer.concat(this.parts);
    [this.parts, this.length] = [[], 0];
    return frame;
  }

  /** How many more bytes the frame needs, as far as `next` shows. */
  private missing(next: Buffer): number {
    if (this.format === 'json') return next.indexOf('\n') + 1 || Infinity;
    if (this.length + next.length < FRAME_HEADER) return Infinity;
    return FRAME_HEADER + Buffer.concat([...this.parts, next], FRAME_HEADER).readUInt32BE() - this.length;
  }
}
