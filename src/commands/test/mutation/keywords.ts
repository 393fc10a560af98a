// Small changes to the keywords of a CRD's schema: its bounds, patterns and enums.

import type { Schema, SchemaNode } from '../../../engine/schema/index.js';
import { changedPatterns } from './patterns.js';

const KEYWORDS = [
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'minProperties',
  'maxProperties',
  'pattern',
  'enum',
] as const;

type SchemaKeyword = (typeof KEYWORDS)[number];

/** A larger size is there for the cost estimate, and a test at its edge would be unreadable. */
const LARGEST_LENGTH = 1024;
const LARGEST_COUNT = 64;

/** The other values to give a keyword. */
export function changedValues(keyword: SchemaKeyword, { [keyword]: value }: Schema): unknown[] {
  if (typeof value === 'string') return changedPatterns(value);
  if (Array.isArray(value)) return value.length < 2 ? [] : value.map((_, index) => value.toSpliced(index, 1));
  if (typeof value !== 'number' || !Number.isSafeInteger(Math.ceil(Math.abs(value)) + 1)) return [];
  if (keyword === 'minimum' || keyword === 'maximum') return [value + 1, value - 1];
  const largest = keyword.endsWith('Length') ? LARGEST_LENGTH : LARGEST_COUNT;
  return value > largest ? [] : [value + 1, value - 1].filter((size) => size >= 0);
}

/** Each such keyword at or below a node, parents first. */
export function keywordsUnder(root: SchemaNode): { node: SchemaNode; keyword: SchemaKeyword }[] {
  return root
    .subtree()
    .flatMap((node) =>
      KEYWORDS.filter((keyword) => node.schema[keyword] !== undefined).map((keyword) => ({ node, keyword })),
    );
}
