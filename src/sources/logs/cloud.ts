// Audit events as managed clusters export them: through CloudWatch Logs (EKS), Azure Monitor (AKS) and Cloud Logging (GKE).

import { textAt } from '../../engine/history/index.js';
import { fieldOf, isObject, type JsonObject, type KubeObject, kindOf, parseJson, valueAt } from '../../model/index.js';
import { AUDIT_FIELD } from './filter.js';

/** `aws logs filter-log-events`, a CloudWatch subscription, `aws logs get-query-results`, and an Azure event hub. */
const BATCHES = ['events', 'logEvents', 'results', 'records'];
/** Where an entry holds its line: CloudWatch, Logs Insights, Azure's storage and AzureDiagnostics, and Docker. */
const LINES = [['message'], ['@message'], ['properties', 'log'], ['log_s'], ['log']];

/** The columns of Azure's AKSAudit and AKSAuditAdmin tables. */
const AKS_COLUMNS = {
  auditID: 'AuditId',
  stage: 'Stage',
  verb: 'Verb',
  requestURI: 'RequestUri',
  user: 'User',
  userAgent: 'UserAgent',
  objectRef: 'ObjectRef',
  responseStatus: 'ResponseStatus',
  requestObject: 'RequestObject',
  responseObject: 'ResponseObject',
  requestReceivedTimestamp: 'RequestReceivedTime',
  stageTimestamp: 'StageReceivedTime',
  annotations: 'Annotations',
};

/** The HTTP status of each google.rpc.Code. */
const HTTP_CODES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];
/** `GROUP/VERSION[/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]]`. A Namespace has two subresources of its own. */
const RESOURCE_NAME =
  /^([^/]+)\/([^/]+)(?:\/namespaces\/([^/]+)(?!\/(?:status|finalize)$))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?/;

/**
 * The audit events in one record: itself, those that it wraps, or none for an entry of some other log. Undefined if it
 * is none of these. Throws a SyntaxError for a wrapped event that is damaged.
 */
export function auditEventsIn(value: unknown): KubeObject[] | undefined {
  if (!isObject(value)) return undefined;
  if (kindOf(value).group === 'audit.k8s.io' || 'auditID' in value || 'objectRef' in value) return [value];
  if ('apiVersion' in value || 'object' in value) return undefined;
  if (isObject(value.protoPayload)) return fromCloudLogging(value, value.protoPayload);
  if ('AuditId' in value) return [fromAksRow(value)];
  const batch = BATCHES.map((name) => value[name]).find(Array.isArray);
  if (batch)
    return batch.flatMap((entry) => auditEventsIn(Array.isArray(entry) ? fromFields(entry) : entry) ?? unknownEntry());
  const line = LINES.map((path) => valueAt(value, path)).find((found) => found !== undefined);
  if (typeof line === 'string') return AUDIT_FIELD.test(line) ? auditEventsIn(parseJson(line)) : [];
  // Components that log JSON give each line a time and a message.
  return 'ts' in value && 'msg' in value ? [] : isObject(line) ? (auditEventsIn(line) ?? []) : undefined;
}

function unknownEntry(): never {
  throw new SyntaxError('an entry has no message; export whole entries');
}

/** A row of Logs Insights is a list of `{field, value}`. */
function fromFields(row: readonly unknown[]): JsonObject {
  return Object.fromEntries(row.map((cell) => [textAt(cell, 'field'), fieldOf(cell, 'value')]));
}

/** The CLI gives a `dynamic` column as JSON in a string, and an empty one as `None`. */
function fromAksRow(row: JsonObject): KubeObject {
  const read = (cell: unknown): unknown =>
    cell === 'None' ? undefined : typeof cell === 'string' && /^[{[]/.test(cell) ? parseJson(cell) : cell;
  return Object.fromEntries(Object.entries(AKS_COLUMNS).map(([name, column]) => [name, read(row[column])]));
}

function fromCloudLogging(entry: JsonObject, payload: JsonObject): KubeObject[] {
  const [, group, apiVersion, namespace, resource, name, subresource] =
    RESOURCE_NAME.exec(textAt(payload, 'resourceName')) ?? [];
  if (payload.serviceName !== 'k8s.io' || group === undefined) return [];
  const untyped = (body: unknown): unknown => {
    if (!isObject(body)) return undefined;
    const { '@type': _type, ...rest } = body;
    return rest;
  };
  const [requestObject, responseObject] = [payload.request, payload.response].map(untyped);
  const resourceVersion = valueAt(requestObject, ['metadata', 'resourceVersion']);
  const refusal = textAt(responseObject, 'status') === 'Failure' ? responseObject : undefined;
  const code = HTTP_CODES[Number(valueAt(payload, ['status', 'code']) ?? 0)] ?? 500;
  // A request that has only begun has `first` and no `last`.
  const begun = valueAt(entry, ['operation', 'first']) && !valueAt(entry, ['operation', 'last']);
  const event = {
    auditID: textAt(entry, 'operation', 'id') || entry.insertId,
    stage: begun && !responseObject ? 'ResponseStarted' : 'ResponseComplete',
    requestURI: fieldOf(entry.labels, 'command.gke.io/dryRun') ? '?dryRun=All' : '',
    verb: textAt(payload, 'methodName').split('.').at(-1),
    user: { username: textAt(payload, 'authenticationInfo', 'principalEmail') },
    userAgent: textAt(payload, 'requestMetadata', 'callerSuppliedUserAgent'),
    objectRef: {
      apiGroup: group === 'core' ? '' : group,
      apiVersion,
      namespace,
      resource,
      name,
      subresource,
      resourceVersion,
    },
    responseStatus: refusal ?? { code, message: textAt(payload, 'status', 'message') },
    requestObject,
    responseObject,
    stageTimestamp: entry.timestamp,
    annotations: entry.labels,
  };
  return [event];
}
