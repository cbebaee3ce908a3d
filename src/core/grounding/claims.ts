// Every answer is put to this, so it stays apart from the checker, which is loaded only when needed.
import { statementsOf } from './statements.js';

const SIGNS = [
  /[\d０-９"“「『@]|^\s*>|:\/\//m,
  /\.[a-z]{2,8}\b|[a-z]_+[a-z]/i,
  /\b(?:eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|trillion|percent)\b/i,
  /[零〇一二两三四五六七八九十壹贰叁肆伍陆柒捌玖拾][零〇一二两三四五六七八九十百千万亿拾佰仟成折]|分之|[一二两三四五六七八九十] ?[月点时]/,
];

/** False only when text can hold no figure, identifier, quotation, file name or word on the agent's own work. */
export function hasClaims(text: string): boolean {
  return SIGNS.some((sign) => sign.test(text)) || statementsOf(text).length > 0;
}
