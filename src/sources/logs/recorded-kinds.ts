// A recording names its matches and each kind that its watch listed, so it also shows which kinds it can say nothing about.
import { type Observation, textAt } from '../../engine/history/index.js';
import type { CompiledPolicy, Match } from '../../engine/policy/index.js';
import { coversKind, type GroupKind, kindOf, qualifiedKind, uncoveredKinds } from '../../model/index.js';

export type RecordedMatch = Pick<Match, 'group' | 'version' | 'kind' | 'subresource'>;

export class RecordedKinds {
  private readonly watched = new Map<string, GroupKind>();
  private readonly matches: RecordedMatch[] = [];
  private namesKinds = false;
  /** Other input may have covered a kind without showing an object of it. */
  private hasOtherInput = false;

  noteMatch(match: unknown): void {
    const text = (key: string): string => textAt(match, key);
    this.matches.push({
      group: text('group'),
      version: text('version'),
      kind: text('kind'),
      subresource: text('subresource'),
    });
  }

  /** `inRecording` is false for format 1 too, whose watch did not need every matched kind to be served. */
  note({ type, object, contextOnly }: Observation, inRecording: boolean): void {
    this.hasOtherInput ||= !inRecording;
    if (this.hasOtherInput || object.kind === undefined) return;
    this.namesKinds ||= type === 'bookmark';
    const kind = kindOf(object);
    if (!contextOnly) this.watched.set(qualifiedKind(kind), kind);
  }

  /** A message for each match of these policies that the recordings do not cover. */
  missing(policies: readonly CompiledPolicy[], takesFewerKinds = false): string[] {
    if (this.hasOtherInput || !this.namesKinds) return [];
    const matches = policies.flatMap((policy) => policy.matches);
    const unwatched = uncoveredKinds(matches, [...this.watched.values()]);
    const partly = matches.filter(
      (match) => !takesFewerKinds && !unwatched.includes(qualifiedKind(match)) && !this.hasEveryKindOf(match),
    );
    return [
      ...unwatched.map((name) => `a policy matches ${name}, which the recording did not watch`),
      ...partly.map(
        (match) =>
          `the recording did not watch all of ${qualifiedKind(match)}; record with that match, or name the kinds`,
      ),
    ];
  }

  /** Only a wildcard as wide has looked for every kind of another. One on `/status` leaves out the kinds that have none. */
  private hasEveryKindOf(match: Match): boolean {
    if (match.group !== '*' && match.kind !== '*') return true;
    return this.matches.some((own) => coversKind(own, match) && ['', match.subresource].includes(own.subresource));
  }
}
