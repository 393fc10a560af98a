// Overrides apply in order, so a later one can undo an earlier one. This finds what each one loses.
import { type Diagnostic, diagnosticAt, listed, sameJson, valueAt } from '../../../model/index.js';
import { type PolicyDocument, sharedAction } from '../format/definitions.js';
import type { OverrideSpec } from '../format/schema.js';
import type { CompiledPolicy } from './compiled.js';
import { isOverride, type Resolution } from './resolve.js';

export interface Overruled {
  diagnostics: Diagnostic[];
  /** Whether nothing that the override says is left. */
  whole: boolean;
}

const specOf = ({ value }: PolicyDocument): OverrideSpec => valueAt(value, ['spec']) as OverrideSpec;

/** What an override replaces, by the words that name it in a message. */
function replacedBy(override: PolicyDocument, { definition }: CompiledPolicy): Map<string, unknown> {
  const { action, actions, params, match } = specOf(override);
  const all: [string, unknown][] = [
    ...[...definition.actions.keys()].map((id): [string, unknown] => [
      `the action of ${id}`,
      valueAt(actions, [id]) ?? (action ? sharedAction(definition, id, action) : undefined),
    ]),
    ...Object.entries(params ?? {}).map(([name, value]): [string, unknown] => [`the param ${name}`, value]),
    ['the match', match ?? undefined],
  ];
  return new Map(all.filter(([, value]) => value !== undefined));
}

/** What later overrides set otherwise than this document does. Nothing, unless it is an override that is in force. */
export function overruledIn({ policy, documents }: Resolution, document: PolicyDocument): Overruled {
  if (!policy || !isOverride(document) || !documents.includes(document)) return { diagnostics: [], whole: false };
  const { namespaceSelector, exemptions } = specOf(document);
  // The override that makes a policy only warn is in no file, and is reported on the policy.
  const lastFirst = documents
    .slice(documents.indexOf(document) + 1)
    .filter(({ file }) => file !== undefined)
    .reverse()
    .map((later) => {
      const selector = specOf(later).namespaceSelector;
      const everywhere = !selector || sameJson(selector, namespaceSelector);
      return { later, everywhere, replaced: replacedBy(later, policy) };
    });
  const own = replacedBy(document, policy);
  const lost = [...own].flatMap(([what, value]) => {
    const rivals = lastFirst.filter(({ replaced }) => replaced.has(what));
    const hidden = rivals.findIndex(({ everywhere }) => everywhere) + 1;
    return rivals
      .slice(0, hidden || undefined)
      .filter(({ replaced }) => !sameJson(replaced.get(what), value))
      .map((rival) => ({ what, rival }));
  });
  const diagnostics = lastFirst.flatMap((one) => {
    const replaced = lost.filter(({ rival }) => rival === one).map(({ what }) => what);
    if (replaced.length === 0) return [];
    const where = one.everywhere ? '' : ' in the namespaces that it selects';
    const message = `${one.later.file} applies later, and replaces ${listed(replaced)}${where}`;
    return diagnosticAt('overruled', { source: document, path: ['spec'] }, message);
  });
  const gone = lost.filter(({ rival }) => rival.everywhere).length;
  return { diagnostics, whole: gone > 0 && gone === own.size && !exemptions?.length };
}
