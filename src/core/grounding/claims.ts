// The workflow imports this file, so it stays apart from the checker.

const SIGNS = [
  /[\d０-９"“「『@]|^\s*>|:\/\//m,
  /\.[a-z]{2,8}\b/,
  /\b(?:eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|trillion|percent)\b/i,
  /[一二两三四五六七八九][十百千万亿成折]|十[一二三四五六七八九万亿]|分之|[一二三四五六七八九十][月点]/,
];

/** False only when text can hold no figure, identifier, quotation or file name. */
export function hasClaims(text: string): boolean {
  return SIGNS.some((sign) => sign.test(text));
}
