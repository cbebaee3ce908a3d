/** Cuts text to `max` UTF-16 units, ellipsis included, without splitting a surrogate pair. */
export function clip(text: string, max: number): string {
  if (text.length <= max) return text;
  return `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** One line of at most `max` characters, for summaries and notes. */
export function oneLine(text: string, max: number): string {
  return clip(
    text
      .slice(0, max * 4)
      .replace(/\s+/g, ' ')
      .trim(),
    max,
  );
}

/** A Markdown code block that no backtick run in `text` can close. */
export function fence(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const ticks = '`'.repeat(longest + 1);
  return `${ticks}\n${text}\n${ticks}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Marks text as data for the model. The text cannot close its own wrapper. */
export function asData(source: string, text: string): string {
  return `<data source=${JSON.stringify(source)}>\n${text.replace(/<(?=\/?data\b)/gi, '&lt;')}\n</data>`;
}

const MARKUP: Record<string, string> = { '`': "'", '<': '‹', '[': '(', ']': ')' };

/** A line for Temporal's UI, which renders it as Markdown although it may hold a model's words. */
export function summaryLine(text: string): string {
  return oneLine(text, 80).replace(/[`<[\]]/g, (mark) => MARKUP[mark] ?? mark);
}
