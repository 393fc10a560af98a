// Moves a finding about a rule from generated YAML to the marker that the rule came from.
import { basename, dirname, resolve } from 'node:path';
import { crdKindOf, versionNames } from '../../../engine/crd/index.js';
import {
  counted,
  distinctBy,
  groupBy,
  type KeyPath,
  rangeOf,
  type SourceDocument,
  stringAt,
  valueAt,
} from '../../../model/index.js';
import { type LintDiagnostic, ruleKeysOf } from '../diagnostic.js';
import { spanOf } from '../wording.js';
import type { GoField, GoSources, Marker } from './markers.js';

/** More than any path has fields. */
const WHOLE_PATH = 1000;

/** The names of the properties that keys in a CRD lead through. */
function propertiesOn(keys: KeyPath): string[] {
  const names: string[] = [];
  for (let index = 0; index < keys.length; index++) if (keys[index] === 'properties') names.push(String(keys[++index]));
  return names;
}

class MarkerFinder {
  private readonly byRule: Map<string, Marker[]>;
  private readonly byType: Map<string, GoField[]>;

  constructor({ markers, fields }: GoSources) {
    this.byRule = groupBy(markers, (marker) => marker.arguments.get('rule')?.value.trim() ?? '');
    // Each version's package declares much the same fields.
    const distinct = distinctBy(fields, (field) => JSON.stringify(field));
    this.byType = groupBy(distinct, ({ type }) => type);
  }

  /** How many of the last `names` lead to a field or a type, and more if they do so from the kind's own struct. */
  private depth(on: GoField | string, names: readonly string[], kind: string, seen: readonly string[] = []): number {
    if (typeof on !== 'string') {
      if (on.json === '') return this.depth(on.struct, names, kind, seen);
      return on.json === names.at(-1) ? 1 + this.depth(on.struct, names.slice(0, -1), kind) : 0;
    }
    if (names.length === 0 && on === kind) return WHOLE_PATH;
    const holders = seen.includes(on) ? [] : (this.byType.get(on) ?? []);
    return Math.max(0, ...holders.map((field) => this.depth(field, names, kind, [...seen, on])));
  }

  /** Many markers may have one rule. The field decides among them, then the package's version, then the message. */
  find(source: SourceDocument, keys: KeyPath): Marker | undefined {
    const entry = valueAt(source.value, keys);
    const { kind } = crdKindOf(source.value);
    const version = versionNames(source.value)[Number(keys[2])];
    const scored = (this.byRule.get(stringAt(entry, 'rule')?.trim() ?? '') ?? []).flatMap((marker) => {
      const depth = this.depth(marker.on, propertiesOn(keys), kind);
      const inVersion = basename(dirname(resolve(marker.file))) === version;
      const sameMessage = marker.arguments.get('message')?.value === stringAt(entry, 'message');
      return depth > 0 ? { marker, score: 4 * depth + 2 * Number(inVersion) + Number(sameMessage) } : [];
    });
    return scored.sort((a, b) => b.score - a.score)[0]?.marker;
  }
}

function moved(diagnostic: LintDiagnostic, { file, text, line, arguments: written }: Marker): LintDiagnostic {
  const { path, span } = diagnostic.at;
  const own = written.get(String(path.at(-1)));
  const { value = '', columns = [] } = own ?? written.get('rule') ?? {};
  const source: SourceDocument = {
    value: diagnostic.at.source.value,
    file,
    text,
    locate: (_path, within) => ({
      line,
      column: columns[typeof within === 'number' ? within : 0] ?? columns.at(-1) ?? 1,
    }),
  };
  const generated = rangeOf(diagnostic);
  return {
    ...diagnostic,
    at: { source, path, span: own && typeof span === 'object' ? span : spanOf(value) },
    notes: [...(diagnostic.notes ?? []), `the generated rule is at ${generated.file}:${generated.start.line}`],
  };
}

/** A Go type that is used in several fields gives its rule to each. Their findings become one, as the fix is one. */
export function pointAtMarkers(diagnostics: readonly LintDiagnostic[], sources: GoSources): LintDiagnostic[] {
  const finder = new MarkerFinder(sources);
  const placed = diagnostics.map((diagnostic, index) => {
    const { code, severity, at } = diagnostic;
    const keys = ruleKeysOf(diagnostic);
    const marker = keys && finder.find(at.source, keys);
    const start = typeof at.span === 'object' && at.span.start;
    const place = marker ? [marker.file, marker.line, at.path.at(-1), start, code, severity] : index;
    return { diagnostic: marker ? moved(diagnostic, marker) : diagnostic, key: JSON.stringify(place) };
  });
  return [...groupBy(placed, ({ key }) => key).values()].flatMap((group) =>
    group.slice(0, 1).map(({ diagnostic }) => {
      const copies = `the same marker gives ${counted(group.length - 1, 'more finding')} like this`;
      return group.length > 1 ? { ...diagnostic, notes: [...(diagnostic.notes ?? []), copies] } : diagnostic;
    }),
  );
}
