export { formatDuration } from '../../src/core/duration.js';

const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export function fromNow(at: string): string {
  const ms = Date.parse(at) - Date.now();
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
  if (unit) return relative.format(Math.round(ms / unit[1]), unit[0]);
  return ms > 5000 ? 'in under a minute' : 'just now';
}

export function dollars(usd: number | null): string {
  if (usd === null) return 'unknown';
  if (usd > 0 && usd < 0.0001) return '< $0.0001';
  return `$${usd.toFixed(usd > 0 && usd < 1 ? 4 : 2)}`;
}

export function count(value: number): string {
  return value.toLocaleString('en');
}

/** `orderId` and `order_id` both give "Order id". */
export function sentenceCase(name: string): string {
  const words = name.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[_-]+/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}

/** Spells out characters that are invisible or reorder their neighbours, so that an approver sees what will be sent. */
export function visible(text: string): string {
  return text.replace(
    /(?![\t\n\r\u200c\u200d])[\p{Cc}\p{Cf}]/gu,
    (char) => `⟨U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`,
  );
}

/** A task without the marks that tell the model which parts of it are data. */
export function plainTask(task: string): string {
  return task.replace(/<data source="[^"\n]*">\n?|\n?<\/data>/g, '');
}
