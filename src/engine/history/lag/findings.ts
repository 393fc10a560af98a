import type { KubeObject } from '../../../model/index.js';
import type { CompiledPolicy } from '../../policy/index.js';
import { changedFields } from '../replay/changes.js';
import type { ReplayResult, ReplayStep, ReplayViolation } from '../replay/types.js';
import { staleOverwrites } from './stale-overwrite.js';
import type { BlindRequest, LagRecord } from './types.js';

/** What a history that was made with `--lag` has shown so far. */
export class LagFindings {
  private isLagged = false;
  private delayed = 0;
  private blindWrites = 0;
  private readonly notes: ReplayViolation[] = [];

  /** A baseline that is given takes the place of the one in the recording. */
  constructor(
    private readonly policies: readonly CompiledPolicy[],
    private baseline: ReadonlySet<string> | undefined,
  ) {}

  read({ baseline, delayed = 0 }: LagRecord): void {
    this.isLagged = true;
    this.delayed += delayed;
    if (baseline) this.baseline ??= new Set(baseline);
  }

  /** Adds the stale overwrites of one write to its step. */
  addOverwrites(step: ReplayStep, old: KubeObject, object: KubeObject, request: BlindRequest): void {
    this.isLagged = true;
    this.blindWrites++;
    const found = staleOverwrites(old, object, request, this.baseline);
    const changes = found.length > 0 ? changedFields(old, object, this.policies) : [];
    for (const finding of found) {
      const whole = { ...finding, ...step.write, changes };
      if (finding.stale.inBaseline === false) step.violations.push(whole);
      else {
        step.notes = [...(step.notes ?? []), whole];
        this.notes.push(whole);
      }
    }
  }

  result(): Pick<ReplayResult, 'lag' | 'notes'> {
    return this.isLagged ? { lag: { delayed: this.delayed, blindWrites: this.blindWrites }, notes: this.notes } : {};
  }
}
