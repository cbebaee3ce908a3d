type Attributes = Record<string, string | number | undefined>;

/** Text that stays text in XML, without the characters that XML cannot hold at all. */
function escaped(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, ' ')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function pixels(value: number): number {
  return Math.round(value * 10) / 10;
}

/** `children` are markup; anybody's words go through `words`. */
export function element(name: string, attributes: Attributes, ...children: string[]): string {
  const written = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : ` ${key}="${typeof value === 'number' ? pixels(value) : escaped(value)}"`,
  );
  return `<${name}${written.join('')}${children.length > 0 ? `>${children.join('')}</${name}>` : '/>'}\n`;
}

export function words(name: 'text' | 'title', attributes: Attributes, text: string): string {
  return element(name, attributes, escaped(text));
}

/** A generous guess, since the reader's fonts are not known. */
export function widthOf(text: string, size = 12): number {
  return (
    [...text].reduce(
      (width, character) => width + (character > '\u2e7f' ? 1 : /[A-Z%@mw]/.test(character) ? 0.72 : 0.56),
      0,
    ) * size
  );
}

export function fitted(text: string, width: number, size = 12): string {
  const characters = [...text.slice(0, 300).replace(/\s+/g, ' ')];
  if (widthOf(characters.join(''), size) <= width) return characters.join('');
  while (characters.length > 1 && widthOf(`${characters.join('')}…`, size) > width) characters.pop();
  return `${characters.join('')}…`;
}
