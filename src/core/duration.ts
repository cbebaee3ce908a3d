/** Milliseconds, or text such as `500ms`, `30s`, `15m`, `2h`, `7d`, `2w`, `1h30m` or `10 minutes`. */
export type Duration = number | string;

const UNITS: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
  [/^(mo|months?)$/, 2_592_000_000],
];

/** Returns undefined for anything that is not a positive duration. A month is 30 days. */
export function parseDuration(value: unknown): number | undefined {
  if (typeof value === 'number') return Number.isFinite(value) && value > 0 ? value : undefined;
  if (typeof value !== 'string' || value.length > 64) return undefined;
  let total = 0;
  const rest = value.toLowerCase().replace(/(\d+(?:\.\d+)?)\s*([a-z]+)/g, (_part, amount: string, unit: string) => {
    total += Number(amount) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN);
    return '';
  });
  return rest.trim() === '' && total >= 1 ? Math.round(total) : undefined;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const [size, unit] = (
    [
      [86_400_000, 'd'],
      [3_600_000, 'h'],
      [60_000, 'min'],
    ] as const
  ).find(([least]) => ms >= least) ?? [1000, 's'];
  return `${Number((ms / size).toFixed(1))} ${unit}`;
}
