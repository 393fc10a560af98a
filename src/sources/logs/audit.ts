// Audit events (audit.k8s.io/v1) as observations. An event holds no old object, and a patch's request is partial,
// so only the response says what was stored.

import type { AuditedResource, Fate, Observation, RefusedWrite } from '../../engine/history/index.js';
import { identify, isNamedObject, scopeOf, textAt, versionOf } from '../../engine/history/index.js';
import { isApproval } from '../../engine/policy/index.js';
import {
  fieldOf,
  InputError,
  isObject,
  type KubeObject,
  kindOf,
  listAt,
  objectName,
  valueAt,
} from '../../model/index.js';
import { endOfMatch, endOfWellFormed, nested, STRING } from './json-syntax.js';
import type { StreamRecord } from './records.js';
import { refusalOf } from './refused.js';

type AuditRequest = Omit<Observation, 'type' | 'key' | 'object' | 'uid' | 'version'>;

const EVENT_START = '{"kind":"Event","apiVersion":"audit.k8s.io/';
const OPENING = String.raw`\{"kind":"Event","apiVersion":"audit\.k8s\.io/v1"`;
const UPDATE = new RegExp(String.raw`^${OPENING},"level":[^{]*,"verb":"update","user":\{`);
const optional = (value: string, ...names: string[]): string =>
  names.map((name) => `(?:,"${name}":${value})?`).join('');
const BODIES = [',"requestObject":', ',"responseObject":'] as const;
/** A server writes times in UTC and in one width, so they can be compared as text. */
const TIME_WIDTH = '2006-01-02T15:04:05.000000Z'.length;
const TIMES = new RegExp(
  String.raw`${optional(STRING, 'requestReceivedTimestamp')},"stageTimestamp":"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z`,
  'y',
);
const CLOSING = new RegExp(String.raw`"${optional(nested(1), 'annotations')}\}`, 'y');
const FAILED = /"responseStatus":\{.*"code":[45]/;
const CRDS = 'customresourcedefinitions';
const OWN_ROUTES = ['', 'status'];
const WRITES = new Set(['create', 'update', 'patch']);
/** What a client may ask for in place of the object. */
const STAND_INS = new Set(['Status', 'Table', 'PartialObjectMetadata', 'PartialObjectMetadataList']);

export interface AuditOptions {
  /** Whether to collect refused writes: those to the wanted resources, or to any. */
  refused?: 'matched' | 'all' | undefined;
  /** Later events are passed over. */
  until: number;
}

/** An event on any resource but these, as far as its bodies. A server writes each field at most once, and in this order. */
function headOfOther(resources: readonly string[]): RegExp {
  const names = resources.map((name) => name.replace(/\W/g, '\\$&')).join('|');
  const ref = ['namespace', 'name', 'uid', 'apiGroup', 'apiVersion', 'resourceVersion', 'subresource'];
  const fields = [
    optional(STRING, 'level', 'auditID', 'stage', 'requestURI', 'verb'),
    optional(nested(3), 'user', 'impersonatedUser'),
    optional(nested(1), 'authenticationMetadata', 'sourceIPs'),
    optional(STRING, 'userAgent'),
    optional(String.raw`\{"resource":"(?!(?:${names})")[\w.-]*"${optional(STRING, ...ref)}\}`, 'objectRef'),
    optional(nested(2), 'responseStatus'),
  ];
  return new RegExp(OPENING + fields.join(''), 'y');
}

/** Where the last event in a line starts, or -1. A server that dies in the middle of a line appends to it when it is back. */
export function lastEventIn(line: string): number {
  return line.lastIndexOf(EVENT_START);
}

/** An update's request repeats its response, and is half of the line. */
export function withoutUpdateBody(line: string): string | undefined {
  const [request, response] = BODIES;
  const start = UPDATE.test(line) ? line.indexOf(request) : -1;
  const end = start < 0 ? -1 : endOfWellFormed(line, start + request.length);
  return end > 0 && line.startsWith(response, end) ? line.slice(0, start) + line.slice(end) : undefined;
}

export class AuditReader {
  /** How many events there were, of any resource. */
  events = 0;
  /** How many of them were passed over unparsed. */
  skipped = 0;
  /** How many writes to a wanted resource were refused or were dry runs. */
  unstored = 0;
  /** By audit id. */
  readonly refused: Map<string, RefusedWrite> = new Map();
  /** By `group/resource/subresource`, the last stored write to each subresource other than `status`. */
  readonly subresources: Map<string, Pick<Observation, 'file' | 'line'>> = new Map();
  /** The time of the last event that was parsed, and of the last that was skipped. */
  private latest = 0;
  private latestText = '';
  /** Undefined if every resource is wanted. */
  private readonly otherHead: RegExp | undefined;
  /** By `group/resource`, for the events that have no body to name their kind. */
  private readonly kinds = new Map<string, string>();

  constructor(
    private readonly wanted: readonly AuditedResource[],
    private readonly options: AuditOptions,
  ) {
    const resources = [...wanted.map(({ resource }) => resource), CRDS];
    this.otherHead = resources.includes('*') ? undefined : headOfOther(resources);
    for (const { group, resource, kind } of wanted) if (kind !== '*') this.kinds.set(`${group}/${resource}`, kind);
  }

  /** The time of the last event, of any resource. */
  get end(): number {
    return Math.max(this.latest, Date.parse(this.latestText) || 0);
  }

  /**
   * Whether a line is one whole event on some other resource. Nearly all are, and parsing them would be most of the
   * work. Every byte is checked, since a line whose middle is lost starts as one event and ends as another.
   */
  readonly skip = (text: string, start: number, end: number): boolean => {
    let at = this.otherHead ? endOfMatch(this.otherHead, text, start) : -1;
    if (at < 0 || (this.options.refused === 'all' && FAILED.test(text.slice(start, at)))) return false;
    for (const key of BODIES) if (at > 0 && text.startsWith(key, at)) at = endOfWellFormed(text, at + key.length);
    at = endOfMatch(TIMES, text, at);
    if (endOfMatch(CLOSING, text, at) !== end) return false;
    const time = text.slice(at - TIME_WIDTH, at);
    if (time > this.latestText) this.latestText = time;
    this.events++;
    this.skipped++;
    return true;
  };

  /** What an event shows of some objects, or why it shows nothing. */
  read(event: KubeObject, record: StreamRecord): Observation[] | Fate {
    this.events++;
    const group = textAt(event, 'objectRef', 'apiGroup');
    const resource = textAt(event, 'objectRef', 'resource');
    const isWanted = this.wanted.some(covering({ group, resource }));
    const millis = Date.parse(timeOf(event)) || 0;
    this.latest = Math.max(this.latest, millis);
    if (millis > this.options.until) return 'left-out-by-user';
    if ((event.stage ?? 'ResponseComplete') !== 'ResponseComplete') return 'repeated';
    const verb = textAt(event, 'verb');
    const deletesCrd = verb === 'delete' && resource === CRDS && group === 'apiextensions.k8s.io';
    if (!isWanted && !deletesCrd && this.options.refused !== 'all') return 'another-kind';

    const query = new URLSearchParams(textAt(event, 'requestURI').replace(/^[^?]*/, ''));
    const code = codeOf(event);
    const isDelete = verb === 'delete' || verb === 'deletecollection';
    const dryRun = query.has('dryRun') || (isDelete && listAt(event, 'requestObject', 'dryRun').length > 0);
    const request = requestOf(event, query, record);
    if (code < 200 || code > 299 || dryRun) {
      if (WRITES.has(verb) && isWanted) this.unstored++;
      if (this.options.refused && !dryRun && (WRITES.has(verb) || isDelete)) this.noteRefusal(event, code, request);
      return 'not-stored';
    }
    const ofKind = deletesCrd ? this.kindDeletedBy(event, request) : [];
    if (!isWanted) return ofKind.length > 0 ? ofKind : 'another-kind';
    if (WRITES.has(verb) && !OWN_ROUTES.includes(request.subresource ?? ''))
      this.subresources.set(`${group}/${resource}/${request.subresource}`, request);

    const objects = objectsIn(event.responseObject);
    const observe = (type: Observation['type'], object: KubeObject): Observation => ({
      type,
      ...request,
      ...identify(object),
    });
    const target = (): KubeObject => objectFromRef(event, this.kinds.get(`${group}/${resource}`) ?? resource);
    const scaled = request.subresource === 'scale' && WRITES.has(verb) && target();
    if (scaled && objects[0])
      return [observe('scaled', { ...scaled, metadata: objects[0].metadata, spec: objects[0].spec })];
    if (scaled) return [{ ...observe('hidden', scaled), subresource: '' }];
    if (!OWN_ROUTES.includes(request.subresource ?? '') && !isApproval({ group }, request.subresource))
      return 'another-kind';

    if (objects[0]) this.kinds.set(`${group}/${resource}`, objects[0].kind as string);
    const isRead = verb === 'get' || verb === 'list';
    if (isRead && objects.length > 0) return objects.map((object) => observe('read', object));
    if (!isDelete && !WRITES.has(verb)) return 'another-kind';
    if (objects.length === 0) {
      if (isDelete && textAt(event, 'objectRef', 'name') === '') return 'another-kind';
      return [observe(isDelete ? 'deleted' : 'hidden', target()), ...ofKind];
    }
    // The answer has the objects as they were before. Marking one that stays as deleted is a write that no event shows.
    if (verb === 'deletecollection')
      return objects.map((object) => {
        const grace = query.get('gracePeriodSeconds') ?? fieldOf(event.requestObject, 'gracePeriodSeconds');
        if (!isTerminating(object) && !stopsGracefully(object, grace)) return observe('deleted', object);
        return { ...observe('listed', object), overwritten: !textAt(object, 'metadata', 'deletionTimestamp') };
      });
    if (isDelete)
      return [...objects.map((object) => observe(isTerminating(object) ? 'listed' : 'deleted', object)), ...ofKind];
    return objects.map((object) => observe(verb === 'create' || code === 201 ? 'created' : 'updated', object));
  }

  /** The server deletes the objects of a CRD by itself, and logs nothing of that. */
  private kindDeletedBy(event: KubeObject, request: AuditRequest): Observation[] {
    const name = textAt(event, 'objectRef', 'name');
    const [resource = '', ...domain] = name.split('.');
    const group = domain.join('.');
    if (!this.wanted.some(covering({ group, resource }))) return [];
    const object = { apiVersion: `${group}/*`, kind: resource };
    return [{ ...request, type: 'kind-deleted', key: name, object, resource }];
  }

  /** An event with no object names only its resource, whose kind a later line may have shown. */
  withKind(observation: Observation): Observation {
    const { object, resource } = observation;
    const kind = object.kind === resource && this.kinds.get(`${kindOf(object).group}/${resource}`);
    return kind ? { ...observation, ...identify({ ...object, kind }) } : observation;
  }

  private noteRefusal(
    event: KubeObject,
    code: number,
    { time, userInfo, manager = '', auditId, file, line }: AuditRequest,
  ): void {
    const [group, resource, namespace, name] = ['apiGroup', 'resource', 'namespace', 'name'].map((field) =>
      textAt(event, 'objectRef', field),
    );
    const kind = this.kinds.get(`${group}/${resource}`) ?? resource;
    const object = objectName({ kind, metadata: { namespace, name } });
    const write = { object, time, user: textAt(userInfo, 'username'), manager, resourceVersion: '', file, line };
    const refusal = refusalOf(event, code, write);
    if (refusal) this.refused.set(`${auditId} ${time}`, refusal);
  }
}

function covering({ group, resource }: Pick<AuditedResource, 'group' | 'resource'>) {
  return (want: AuditedResource): boolean =>
    (want.group === group || want.group === '*') && (want.resource === resource || want.resource === '*');
}

function timeOf(event: KubeObject): string {
  return textAt(event, 'stageTimestamp') || textAt(event, 'requestReceivedTimestamp');
}

/** A mutating webhook may change what a patch did not name. */
function wasMutated({ annotations }: KubeObject): boolean {
  return Object.entries(annotations ?? {}).some(
    ([key, value]) => key.startsWith('mutation.') && /"mutated": ?true/.test(String(value)),
  );
}

function codeOf({ responseStatus, responseObject }: KubeObject): number {
  const refusal = textAt(responseObject, 'kind') === 'Status' ? fieldOf(responseObject, 'code') : undefined;
  return Number(fieldOf(responseStatus, 'code') ?? refusal ?? 200);
}

function requestOf(event: KubeObject, query: URLSearchParams, { file, line }: StreamRecord): AuditRequest {
  const time = timeOf(event);
  const millis = time === '' ? 0 : Date.parse(time);
  if (Number.isNaN(millis)) {
    throw new InputError(`the event's time, ${JSON.stringify(time)}, is not in RFC 3339`, file, { line, column: 1 });
  }
  // Admission sees the impersonated user, and the server names a manager by its user agent if the request does not.
  const user = event.impersonatedUser ?? event.user;
  return {
    source: 'audit',
    millis,
    time,
    untimed: time === '' || undefined,
    subresource: textAt(event, 'objectRef', 'subresource'),
    resource: textAt(event, 'objectRef', 'resource'),
    userInfo: isObject(user) ? user : undefined,
    manager: query.get('fieldManager') ?? textAt(event, 'userAgent').split('/')[0],
    auditId: textAt(event, 'auditID'),
    basedOn: event.verb === 'update' ? versionOf(event.objectRef) : undefined,
    patch: event.verb === 'patch' && !wasMutated(event) ? scopeOf(event.requestObject) : undefined,
    file,
    line,
  };
}

function objectsIn(body: unknown): KubeObject[] {
  const kind = textAt(body, 'kind');
  if (STAND_INS.has(kind)) return [];
  if (isNamedObject(body)) return [body];
  const type = { apiVersion: textAt(body, 'apiVersion'), kind: kind.replace(/List$/, '') };
  return listAt(body, 'items')
    .map((item) => (isObject(item) ? { ...type, ...item } : item))
    .filter(isNamedObject);
}

/** An object that holds only what the event says of its target. A create with `generateName` has no name there. */
function objectFromRef({ objectRef, responseObject }: KubeObject, kind: string): KubeObject {
  const [group, version, resource, namespace, name] = ['apiGroup', 'apiVersion', 'resource', 'namespace', 'name'].map(
    (field) => textAt(objectRef, field),
  );
  const uid = textAt(responseObject, 'details', 'uid');
  // The event of a Namespace gives its name as the namespace too.
  const metadata = { name, namespace: group === '' && resource === 'namespaces' ? '' : namespace, uid };
  return { apiVersion: group ? `${group}/${version}` : version, kind, metadata };
}

/** Whether a delete would leave a Pod for its kubelet to stop. `asked` is the request's grace period, if it has one. */
function stopsGracefully(object: KubeObject, asked: unknown): boolean {
  if (object.apiVersion !== 'v1' || object.kind !== 'Pod') return false;
  const hasEnded = ['Succeeded', 'Failed'].includes(textAt(object, 'status', 'phase'));
  const grace = Number(asked ?? valueAt(object, ['spec', 'terminationGracePeriodSeconds']) ?? 0);
  return textAt(object, 'spec', 'nodeName') !== '' && !hasEnded && grace !== 0;
}

/** Whether a finalizer or a grace period keeps an object after the request to delete it. */
function isTerminating(object: KubeObject): boolean {
  const grace = valueAt(object, ['metadata', 'deletionGracePeriodSeconds']);
  return listAt(object, 'metadata', 'finalizers').length > 0 || (typeof grace === 'number' && grace > 0);
}
