import * as v from 'valibot';
import { type Diagnostic, diagnosticAt, positionOf, type SourceDocument } from './diagnostic.js';
import { isObject, jsonTypeOf } from './json.js';
import { type KeyPath, pathText } from './path.js';
import { suggest, suggestOrList } from './suggest.js';

type ShapeIssue = v.BaseIssue<unknown>;

/** The parts of valibot's schemas that lead to their children. */
interface ShapeNode {
  type: string;
  entries?: Record<string, ShapeNode>;
  item?: ShapeNode;
  value?: ShapeNode;
  wrapped?: ShapeNode;
  options?: unknown[];
}

const EXPECTED: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  record: 'a map',
  object: 'a map',
  strict_object: 'a map',
  loose_object: 'a map',
};

/** Checks a document against a valibot schema, and words each mistake for the person who wrote it. */
export function checkShape<S extends v.GenericSchema>(
  schema: S,
  source: SourceDocument,
): { value: v.InferOutput<S>; problems?: undefined } | { problems: Diagnostic[] } {
  const result = v.safeParse(schema, source.value);
  const problems = (source.syntaxWarnings ?? []).map(({ reason, line, column }) =>
    diagnosticAt('shape', { source: { ...source, locate: () => ({ line, column }) }, path: [] }, reason),
  );
  if (result.success && problems.length === 0) return { value: result.output };
  const issues = (result.issues ?? []).flatMap((issue) => innermost(issue, []));
  // A misspelt key is one mistake, not also a missing one.
  const meant = issues.filter(({ issue }) => issue.expected === 'never').map(({ path }) => path);
  const distinct = new Map<string, Diagnostic>();
  for (const { issue, path } of issues) {
    const key = String(path.at(-1));
    const sibling = (other: KeyPath): boolean => String(other.slice(0, -1)) === String(path.slice(0, -1));
    if (issue.input === undefined && meant.some((other) => sibling(other) && suggest(String(other.at(-1)), [key])))
      continue;
    const problem = describe(schema, source, issue, path);
    distinct.set(`${pathText(problem.at?.path ?? [])} ${problem.message}`, problem);
  }
  const lineOf = (problem: Diagnostic): number => positionOf(problem)?.line ?? 0;
  return { problems: [...problems, ...distinct.values()].sort((a, b) => lineOf(a) - lineOf(b)) };
}

// Of a union's options, the one that got below the top of the value is the one that was meant.
function innermost(issue: ShapeIssue, above: KeyPath): { issue: ShapeIssue; path: KeyPath }[] {
  const path = [...above, ...(issue.path ?? []).map(({ key }) => key as string | number)];
  const inner = issue.issues?.filter((other) => other.path) ?? [];
  return inner.length > 0 ? inner.flatMap((other) => innermost(other, path)) : [{ issue, path }];
}

function describe(schema: ShapeNode, source: SourceDocument, issue: ShapeIssue, path: KeyPath): Diagnostic {
  const key = String(path.at(-1));
  const parent = path.slice(0, -1);
  const here = (message: string, within?: 'key'): Diagnostic =>
    diagnosticAt('shape', { source, path }, message, within);
  // valibot takes a list for a map whose keys are its indexes.
  const own = issue.path ?? [];
  const list = own.findIndex(({ type, input }) => type === 'object' && Array.isArray(input));
  if (list >= 0) {
    return diagnosticAt('shape', { source, path: path.slice(0, list - own.length) }, 'must be a map, not a list');
  }
  if (own.at(-1)?.origin === 'key' && issue.type.endsWith('object')) {
    if (issue.expected !== 'never')
      return diagnosticAt('shape', { source, path: parent }, `"${key}" is required`, 'key');
    return here(`unknown key "${key}"${suggestOrList(key, keysAt(schema, parent))}`, 'key');
  }
  if (issue.kind !== 'schema') return here(issue.message);
  if (issue.type === 'picklist' || issue.type === 'literal') {
    const allowed = issue.expected?.replace(/^\(|\)$/g, '').replaceAll(' | ', ', ') ?? '';
    const words = Array.from(allowed.matchAll(/"([^"]*)"/g), (found) => found[1] as string);
    const hint = typeof issue.input === 'string' ? suggest(issue.input, words) : '';
    return here(`must be ${issue.type === 'picklist' ? 'one of ' : ''}${allowed}, not ${issue.received}${hint}`);
  }
  const found = issue.input === null ? 'empty' : jsonTypeOf(issue.input);
  const quote = issue.type === 'string' && typeof issue.input !== 'object' ? '; put it in quotes' : '';
  return here(`must be ${EXPECTED[issue.type] ?? issue.expected}, not ${found}${quote}`);
}

function keysAt(node: ShapeNode | undefined, path: KeyPath): string[] {
  if (!node) return [];
  if (node.wrapped) return keysAt(node.wrapped, path);
  if (node.options) return node.options.flatMap((option) => (isObject(option) ? keysAt(option as never, path) : []));
  if (path.length === 0) return Object.keys(node.entries ?? {}).filter((key) => !key.startsWith('$'));
  return keysAt(node.entries?.[String(path[0])] ?? node.item ?? node.value, path.slice(1));
}
