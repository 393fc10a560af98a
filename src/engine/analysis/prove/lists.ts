// Loops over a list, its size and its items.
import type { SmtQuery } from './query.js';
import { and, eq, implies, ite, less, minus, not, type SmtTerm, sum, TRUE, Unsupported } from './terms.js';
import { branch, ERROR, type Evaluated, type ListSegment, type SmtList } from './values.js';

type ItemTest = (item: Evaluated) => SmtTerm;

export function everyItem(query: SmtQuery, { segments }: SmtList, test: ItemTest): SmtTerm {
  return and(
    ...segments.map((one) => query.every(one, (index) => implies(one.keeps?.(index) ?? TRUE, test(one.at(index))))),
  );
}

export function someItem(query: SmtQuery, list: SmtList, test: ItemTest): SmtTerm {
  return not(everyItem(query, list, (item) => not(test(item))));
}

export function countItems(query: SmtQuery, { segments }: SmtList, test: ItemTest): SmtTerm {
  return sum(
    ...segments.map((one) => query.count(one, (index) => and(one.keeps?.(index) ?? TRUE, test(one.at(index))))),
  );
}

function segmentSize(query: SmtQuery, segment: ListSegment): SmtTerm {
  return segment.keeps ? query.count(segment, segment.keeps) : segment.length;
}

export function listSize(query: SmtQuery, { segments }: SmtList): SmtTerm {
  const sizes = segments.map((segment) => segmentSize(query, segment));
  return sizes.length === 1 ? (sizes[0] as SmtTerm) : sum(...sizes);
}

function segmentItem(query: SmtQuery, segment: ListSegment, position: SmtTerm): Evaluated {
  const { keeps } = segment;
  if (!keeps) return segment.at(position);
  const indexes = query.unrolled(segment);
  if (!indexes) throw new Unsupported();
  const kept = indexes.map((index) => ite(keeps(index), '1', '0'));
  return indexes.reduceRight((later, index, at) => {
    const isHere = and(keeps(index), eq(sum(...kept.slice(0, at)), position));
    return branch(
      isHere,
      () => segment.at(index),
      () => later,
    );
  }, ERROR);
}

/** The item at a position that is within the list. */
export function listItem(query: SmtQuery, list: SmtList, position: SmtTerm): Evaluated {
  const [first, ...segments] = list.segments;
  if (!first) return ERROR;
  const size = segmentSize(query, first);
  return branch(
    segments.length === 0 ? TRUE : less(position, size),
    () => segmentItem(query, first, position),
    () => listItem(query, { kind: 'list', segments }, minus(position, size)),
  );
}
