/** A seeded source of choices: a linear congruential generator whose output is scrambled. */
export class Dice {
  constructor(private state: number) {}

  next() {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 16), 0x45d9f3b);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  }

  between(least, most) {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  chance(probability) {
    return this.next() < probability;
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  several(least, most, make) {
    return Array.from({ length: this.between(least, most) }, (_, index) => make(index));
  }

  /** Each of the keys, with that probability. */
  some(probability, options) {
    return Object.fromEntries(Object.entries(options).filter(() => this.chance(probability)));
  }
}

/** The size and seed of a differential run. */
export function runSettings(defaultCases) {
  const { DIFFERENTIAL_CASES = defaultCases, DIFFERENTIAL_SEED = 1 } = process.env;
  return { cases: Number(DIFFERENTIAL_CASES), seed: Number(DIFFERENTIAL_SEED) };
}
