const MAX_CHARS = 1000;
/** Where a passage may end, best first: before a heading, or after a paragraph, a sentence, a line or a word. */
const BREAKS = [/\n(?=#{1,6} )/g, /\n\s*\n/g, /[.!?]\s|[。！？]/g, /\n/g, /\s/g];

/** Cuts a document into passages, each short enough to embed and to quote. */
export function splitPassages(document: string): string[] {
  const text = document.replace(/\r\n?/g, '\n');
  const passages: string[] = [];
  for (let start = 0; start < text.length;) {
    const window = text.slice(start, start + MAX_CHARS);
    const length = start + MAX_CHARS >= text.length ? window.length : endOf(window);
    passages.push(window.slice(0, length).trim());
    start += length;
  }
  return passages.filter(Boolean);
}

function endOf(window: string): number {
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].at(-1);
    if (last && last.index > MAX_CHARS / 4) return last.index + last[0].length;
  }
  return window.replace(/[\ud800-\udbff]$/, '').length;
}
