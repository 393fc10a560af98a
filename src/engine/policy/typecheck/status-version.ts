// The API server converts a write to /status only among the versions that have that subresource. So a policy that names
// a version without it is never sent such writes.
import {
  below,
  coversGroupKind,
  coversKind,
  type Diagnostic,
  diagnosticAt,
  listed,
  qualifiedKind,
} from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import type { KnownSchemas } from './kinds.js';

export function checkStatusVersions({ matches, definition }: CompiledPolicy, { models }: KnownSchemas): Diagnostic[] {
  const served = models.filter((model) => model.served !== false);
  const onStatus = matches.filter(({ subresource }) => subresource === 'status');
  return matches.flatMap((match, index) => {
    const named = onStatus.includes(match) && match.kind !== '*' && served.find((model) => coversKind(match, model));
    if (!named) return [];
    const withStatus = served.filter((model) => model.hasStatus && coversGroupKind(named, model));
    const versions = [...new Set(withStatus.map(({ version }) => version))];
    if (versions.length === 0 || withStatus.some((model) => onStatus.some((one) => coversKind(one, model)))) return [];
    const message = `writes to /status in ${listed(versions)} of ${qualifiedKind(named)} never reach the policy: ${named.version} has no status subresource`;
    return {
      ...diagnosticAt('crd-version', below(definition.match.origin, index, 'version'), message),
      notes: ['the API server converts a write to /status only to a version that has the subresource too'],
      help: [`write the policy for "version: ${versions[0]}", or give ${named.version} a status subresource`],
    };
  });
}
