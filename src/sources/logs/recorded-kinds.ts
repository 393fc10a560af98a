// A recording names each kind that its watch listed, so it also shows which kinds it can say nothing about.
import type { Observation } from '../../engine/history/index.js';
import type { CompiledPolicy } from '../../engine/policy/index.js';
import { kindOf, qualifiedKind } from '../../model/index.js';

export class RecordedKinds {
  private readonly watched = new Set<string>();
  private namesKinds = false;
  /** Other input may have covered a kind without showing an object of it. */
  private hasOtherInput = false;

  /** `inRecording` is false for format 1 too, whose watch did not need every matched kind to be served. */
  note({ type, object, contextOnly }: Observation, inRecording: boolean): void {
    this.hasOtherInput ||= !inRecording;
    if (this.hasOtherInput || object.kind === undefined) return;
    this.namesKinds ||= type === 'bookmark';
    if (!contextOnly) this.watched.add(qualifiedKind(kindOf(object)));
  }

  /** The kinds that the policies name, and that no recording watched. */
  missing(policies: readonly CompiledPolicy[]): string[] {
    if (this.hasOtherInput || !this.namesKinds) return [];
    const named = policies.flatMap(({ matches }) => matches).filter(({ group, kind }) => group !== '*' && kind !== '*');
    return [...new Set(named.map(qualifiedKind))].filter((kind) => !this.watched.has(kind));
  }
}
