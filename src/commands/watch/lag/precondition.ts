import { fieldOf, stringAt } from '../../../model/index.js';
import { parseYaml } from '../../../sources/files/index.js';
import { readObjectVersion, wireFormatOf } from './wire.js';

const hasVersion = (object: unknown): boolean => Boolean(stringAt(object, 'metadata', 'resourceVersion'));

/** No write changes these, so a test of one passes however far behind its client is. */
const IDENTITY = /^\/(apiVersion|kind|metadata\/(name|namespace|uid|creationTimestamp))$/;

/** A JSON patch can test any field, or set the resourceVersion, which the server then compares with the stored one. */
function isGuard(operation: unknown): boolean {
  const [op, path, value] = ['op', 'path', 'value'].map((name) => fieldOf(operation, name));
  if (op === 'test') return !IDENTITY.test(String(path));
  if (path === '/metadata/resourceVersion') return Boolean(value);
  return hasVersion(path === '/metadata' ? { metadata: value } : path === '' && value);
}

/** Whether the server would refuse this update or patch had the object changed. Throws if the body cannot be read. */
export function hasPrecondition(body: Buffer, contentType: string): boolean {
  if (wireFormatOf(contentType) === 'protobuf') return readObjectVersion(body, 'protobuf').resourceVersion !== '';
  if (contentType.includes('cbor')) throw new Error('it is in CBOR');
  const value: unknown = contentType.includes('yaml') ? parseYaml(body.toString()) : JSON.parse(body.toString());
  return Array.isArray(value) ? value.some(isGuard) : hasVersion(value);
}
