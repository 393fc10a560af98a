/** Something that can wait in a `DeadlineQueue`, which alone sets these fields. */
export interface Scheduled {
  deadline: number;
  /** Equal deadlines come due in the order in which they were set. */
  sequence: number;
  /** Its index in the heap, or -1 when it is not waiting. */
  position: number;
}

const isBefore = (a: Scheduled, b: Scheduled): boolean => (a.deadline - b.deadline || a.sequence - b.sequence) < 0;

/** A binary heap whose entries know their place, so that a deadline can be moved or cancelled without a search. */
export class DeadlineQueue<T extends Scheduled> {
  private readonly heap: T[] = [];
  private sequence = 0;

  get first(): T | undefined {
    return this.heap[0];
  }

  /** A deadline of Infinity takes the entry out. */
  set(entry: T, deadline: number): void {
    const waiting = entry.position >= 0;
    if (deadline === (waiting ? entry.deadline : Infinity)) return;
    entry.deadline = deadline;
    entry.sequence = this.sequence++;
    if (deadline < Infinity) this.settle(entry, waiting ? entry.position : this.heap.push(entry) - 1);
    else this.remove(entry);
  }

  private remove(entry: T): void {
    const last = this.heap.pop() as T;
    if (last !== entry) this.settle(last, entry.position);
    entry.position = -1;
  }

  /** Moves an entry up or down from a free position to where it belongs. */
  private settle(entry: T, from: number): void {
    const { heap } = this;
    let at = from;
    const swapWith = (other: T): void => {
      heap[at] = other;
      [other.position, at] = [at, other.position];
    };
    while (at > 0 && isBefore(entry, heap[(at - 1) >> 1] as T)) swapWith(heap[(at - 1) >> 1] as T);
    for (;;) {
      const [left, right] = [heap[2 * at + 1], heap[2 * at + 2]];
      const child = left && right && isBefore(right, left) ? right : left;
      if (!child || !isBefore(child, entry)) break;
      swapWith(child);
    }
    heap[at] = entry;
    entry.position = at;
  }
}
