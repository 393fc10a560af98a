// Time zones by the names that Go finds in a tz database.

// Intl also knows three-letter names such as PST, which the tz database does not have.
const THREE_LETTER_ZONES = new Set('CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET'.split(' '));

/** Loading a zone takes about a millisecond. */
const zones = new Map<string, Intl.DateTimeFormat>();

function load(name: string): Intl.DateTimeFormat | undefined {
  if (!/^[A-Z][\w+-]*(\/[A-Z][\w+-]*)*$/.test(name)) return undefined;
  if (name.length === 3 && !THREE_LETTER_ZONES.has(name)) return undefined;
  let zone: Intl.DateTimeFormat;
  try {
    zone = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
  // Intl ignores case; a file name does not.
  const known = zone.resolvedOptions().timeZone;
  if (known !== name && known.toLowerCase() === name.toLowerCase()) return undefined;
  if (zones.size < 1000) zones.set(name, zone);
  return zone;
}

/** Seconds east of UTC in a named zone at an instant, or undefined if there is no such zone. */
export function zoneOffset(name: string, epochSeconds: number): number | undefined {
  if (name === '' || name === 'UTC' || name === 'Local') return 0;
  const zone = zones.get(name) ?? load(name);
  if (!zone) return undefined;
  const [, sign, h = '0', m = '0', s = '0'] =
    /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(zone.format(epochSeconds * 1000)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(h) * 3600 + Number(m) * 60 + Number(s));
}
