import { InvalidArgumentError, Option } from 'commander';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
/** Node's timers overflow past 2^31 - 1 milliseconds, and then fire at once. */
const LONGEST_HOURS = 596;

/** Reads a duration as kubectl's flags take it, such as `0`, `500ms` or `1m30s`, into milliseconds. */
export function parseDuration(text: string): number {
  if (!/^(0|(\d+(\.\d+)?(ms|s|m|h))+)$/.test(text)) {
    throw new InvalidArgumentError('Give a number and a unit, such as 500ms, 10s, 5m or 1h30m.');
  }
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(/([\d.]+)([a-z]+)/g))
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
  if (total > LONGEST_HOURS * 3_600_000) throw new InvalidArgumentError(`Give at most ${LONGEST_HOURS}h.`);
  return total;
}

/** An option whose value is in milliseconds. */
export function durationOption(flags: string, description: string, fallback: string): Option {
  return new Option(flags, description).argParser(parseDuration).default(parseDuration(fallback), fallback);
}
