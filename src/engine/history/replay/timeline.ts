import { cached, isObject, type KubeObject, parseJson } from '../../../model/index.js';
import type { CompiledPolicy } from '../../policy/index.js';
import { type ChangingStep, changedLanes, type LaneChange, laneChanges, viewLane } from './changed-lanes.js';
import { changedFields } from './changes.js';
import { type LaneValue, laneReader } from './lanes.js';
import { serialize } from './observation.js';
import type { ReplayStep, Timeline, TimelineLane } from './types.js';

interface RecordedObject {
  name: string;
  steps: ChangingStep[];
  lanes: Map<string, TimelineLane>;
  /** The last state, as JSON, which takes far less memory. */
  last?: string | undefined;
}

const isQuiet = ({ violations, exemptions, notes, gap }: Omit<ReplayStep, 'state'>): boolean =>
  violations.length + exemptions.length === 0 && !notes && !gap;

/** Collects, from the steps of a replay, what each object's lanes showed and when. */
export class TimelineRecorder {
  private readonly objects = new Map<string, RecordedObject>();
  private readonly laneValuesOf: (object: KubeObject) => LaneValue[];
  /** By envtest server, the time of the last step. */
  private readonly ends = new Map<number | undefined, number>();

  constructor(private readonly policies: readonly CompiledPolicy[]) {
    this.laneValuesOf = laneReader(policies);
  }

  record({ state, ...step }: ReplayStep): void {
    const { object: name, server } = step.write;
    const object = cached(
      this.objects,
      `${server} ${name}`,
      (): RecordedObject => ({ name, steps: [], lanes: new Map() }),
    );
    const { steps, lanes } = object;
    this.ends.set(server, Math.max(this.ends.get(server) ?? 0, step.millis));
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
    const changes = state && !isDue ? this.changesTo(object, state) : [];
    const isGone = isDue ? (steps.at(-1)?.isGone ?? false) : !state;
    const isSame = lasting.length === open.length && lasting.length === values.size && isGone === steps.at(-1)?.isGone;
    if (isSame && isQuiet(step) && changes.length === 0) return;

    steps.push({ step, changes, isGone });
    for (const { field, span } of lasting) {
      span.to++;
      values.delete(field);
    }
    for (const { group, name, field, ...look } of values.values())
      cached(lanes, field, () => ({ group, name, field, spans: [] })).spans.push({ from: at, to: at + 1, ...look });
  }

  timelines(): Timeline[] {
    const byPlace = (a: TimelineLane, b: TimelineLane): number =>
      Number(a.group === 'condition') - Number(b.group === 'condition') ||
      a.field.localeCompare(b.field, 'en', { numeric: true });
    return Array.from(this.objects.values(), ({ name, steps, lanes }) => {
      // A counter that never left 0 tells nothing.
      const read = [...lanes.values()].filter(
        ({ group, spans }) => group === 'condition' || spans.some(({ label }) => label !== '0'),
      );
      const all = [...read, ...changedLanes(steps, new Set(read.map(({ field }) => field)))]
        .sort(byPlace)
        .flatMap((lane) => [lane, viewLane(lane, steps) ?? []].flat());
      const end = this.ends.get(steps[0]?.step.write.server) ?? 0;
      return { object: name, end, ...withoutIdleSteps(steps, all) };
    });
  }

  private changesTo(object: RecordedObject, state: KubeObject): LaneChange[] {
    const { last } = object;
    const metadata = isObject(state.metadata) ? { ...state.metadata, managedFields: undefined } : undefined;
    object.last = serialize({ ...state, metadata });
    return last ? changedFields(parseJson(last) as KubeObject, state, this.policies).flatMap(laneChanges) : [];
  }
}

/** Keeps the steps that have a finding, or at which a span begins or ends. */
function withoutIdleSteps(
  all: readonly ChangingStep[],
  lanes: readonly TimelineLane[],
): Pick<Timeline, 'steps' | 'lanes'> {
  const edges = new Set(lanes.flatMap(({ spans }) => spans.flatMap(({ from, to }) => [from, to])));
  const steps: Timeline['steps'] = [];
  const places = all.map(({ step }, at) => (at === 0 || edges.has(at) || !isQuiet(step) ? steps.push(step) - 1 : -1));
  const placeOf = (at: number): number => places[at] ?? steps.length;
  return {
    steps,
    lanes: lanes.map((lane) => ({
      ...lane,
      spans: lane.spans.map((span) => ({ ...span, from: placeOf(span.from), to: placeOf(span.to) })),
    })),
  };
}
