import type { KubeObject } from '../../../model/index.js';
import type { CompiledPolicy } from '../../policy/index.js';
import { type LaneValue, laneReader } from './lanes.js';
import type { ReplayStep, Timeline, TimelineLane } from './types.js';

/** Collects, from the steps of a replay, what each object's lanes showed and when. */
export class TimelineRecorder {
  private readonly objects = new Map<string, { steps: Timeline['steps']; lanes: Map<string, TimelineLane> }>();
  private readonly laneValuesOf: (object: KubeObject) => LaneValue[];
  private end = 0;

  constructor(policies: readonly CompiledPolicy[]) {
    this.laneValuesOf = laneReader(policies);
  }

  record({ state, ...step }: ReplayStep): void {
    const { steps, lanes } = this.objects.get(step.write.object) ?? {
      steps: [],
      lanes: new Map<string, TimelineLane>(),
    };
    this.objects.set(step.write.object, { steps, lanes });
    this.end = Math.max(this.end, step.millis);
    const at = steps.length;
    const values = new Map((state ? this.laneValuesOf(state) : []).map((value) => [value.field, value]));
    const isDue = step.type === 'due';
    const open = [...lanes.values()].flatMap(({ field, spans }) => {
      const span = spans.at(-1);
      return span?.to === at ? [{ field, span }] : [];
    });
    const lasting = open.filter(({ field, span }) => {
      const value = values.get(field);
      return isDue || (value?.label === span.label && value.detail === span.detail);
    });
    const isQuiet = step.violations.length + step.exemptions.length === 0 && !step.gap;
    if (at > 0 && isQuiet && lasting.length === open.length && lasting.length === values.size) return;

    steps.push(step);
    for (const { field, span } of lasting) {
      span.to++;
      values.delete(field);
    }
    for (const { group, name, field, ...look } of values.values()) {
      const lane = lanes.get(field) ?? { group, name, field, spans: [] };
      lanes.set(field, lane);
      lane.spans.push({ from: at, to: at + 1, ...look });
    }
  }

  timelines(): Timeline[] {
    const byPlace = (a: TimelineLane, b: TimelineLane): number =>
      Number(a.group === 'condition') - Number(b.group === 'condition') ||
      a.field.localeCompare(b.field, 'en', { numeric: true });
    return [...this.objects].map(([object, { steps, lanes }]) => ({
      object,
      steps,
      end: this.end,
      // A counter that never left 0 tells nothing.
      lanes: [...lanes.values()]
        .filter(({ group, spans }) => group === 'condition' || spans.some(({ label }) => label !== '0'))
        .sort(byPlace),
    }));
  }
}
