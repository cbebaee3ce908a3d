// Decides what in an answer or a report is a claim, and what is only numbering or wording.
import type { Block } from './blocks.js';
import { FILE_EXTENSION } from './file-claims.js';
import type { Figure, Mention } from './mentions.js';
import { quotationsOf } from './quotations.js';
import { fold, HOST, headingScales, plainDigits, scanInOrder } from './scan.js';
import { type Context, CURRENCY_BEFORE, contextOf, isCount, isMoney, operandOptions, optionsFor } from './tolerance.js';
import { MIN_PHRASE, type Options, type Wanted } from './wanted.js';

export interface Claim {
  kind: Mention['kind'] | 'quotation';
  text: string;
  options: Options;
  /** The block's index, then for a table the row and column, then the offset. */
  place: string;
  /** It is cited when it traces, and let pass when it does not. */
  isMinor?: boolean;
}

export function placeOf(block: number, start: number, row = -1, column = -1): string {
  return `${block}:${row}:${column}:${start}`;
}

/** Names of standards and products, which state nothing about the task. */
const TERM =
  /^(?:utf-?\d+|(?:sha|aes|rsa|base|crc|u?int|float|win|arm|amd|x|gb|cp|windows)-?(?:16|32|64|86|128|256|512|1252|2048|2312|18030)|iso-?\d+(?:-\d+)?|rfc-?\d+|h\.?26\d|x26\d|p(?:50|75|90|95|99)|covid-19|\d[qh]\d\d|v?\d+\.x|k?n95|i18n|a11y|pm2\.5|pm10|(?:(?:fy)?(?:20)?\d\d-?)?[qh]\d(?:-[qh]\d|-(?:20)?\d\d)?)$/i;
const IDIOM = /^(?:双十[一二]|.?(?:十一[假长黄期]|三十六计|二十四节气|十[二万]分|十万火急|一[千万]个))/;
const NUMBERING = /^\s*(?:[(（]?\d{1,3}[)）、]|\d{1,3}\.(?!\d)|[一二三四五六七八九十]+、)/gm;
const HEADING_NUMBER = /^\d{1,2}(?:\.\d{1,2})*\.?(?=\s)/;
const LABEL =
  /(?:\b(?:step|option|phase|part|stage|figure|table|tip|priority|rank|no\.)|步骤|方案|选项|[图表第#])\s?$/i;

const OPERATOR = /[×÷*] ?$| [x/] $|(?:9\/5 \+|[×*] ?[59]\/) ?$/;
/** Opens a clause that proposes something, and has not yet turned to its reasons or results. */
const PROPOSAL =
  /(?:\b(?:I(?:['’]d| would)? (?:suggest|recommend)|consider|try(?: again)?|shall I|want me to|would you like|e\.g\.)|建议|试试|不妨|要不要|是否需要|[Aa]im to)[:：]?(?:(?!\b(?:the|its|your|because|since|as|which|that|will|would|sav\w+|from)\b)[^,.;:，。；：(（的可能将因省]|，(?=[并再]))*$/i;

const PAUSE =
  /(?:(?:^|[.,] |\b(?:and|then|please) )(?:wait|hold \w+(?: \w+)?)(?: for| about)?|(?:请|然后|再)等待?|长按\D{0,4}) ?$/i;

/** "Try again in 15 minutes" picks a number, and reports nothing. Money and precise figures are never picked so lightly. */
function isProposed({ value, per }: Figure, context: Context): boolean {
  const { before, after } = context;
  if (isMoney(context) || !Number.isInteger(value) || (per > 1 && value % 5 !== 0)) return false;
  if (!/^\d{1,3}0+$|^\d\d?$/.test(String(value))) return false;
  return PROPOSAL.test(before) || (PAUSE.test(before) && /^(?:[-–~]\d+)? ?(?:sec|min|秒|分钟)/.test(after));
}

/** Set phrases, whose numbers state nothing. */
const SAYING =
  /24\/7|7 ?[x×*] ?24|50[/-]50|24 hours a day|7 days a week|365 days a year|双1[12]|(?:5|10|100)(?:分制|-point scale)|[(（]\d[-–](?:\d|10)[)）]|\d\dth percentile|of 100 points|\d+[*•]{3,}|(?:call|dial|拨打) ?(?:(?:911|999|11[029]|120)\b[ 、或/or]*)+/g;

function isInSaying({ text }: Mention, { before, after }: Context): boolean {
  const sayings = [...(before + text + after).matchAll(SAYING)];
  return sayings.some(
    ({ 0: saying, index }) => index <= before.length && before.length + text.length <= index + saying.length,
  );
}

function blank(text: string, pattern: RegExp): string {
  return text.replace(pattern, (found) => ' '.repeat(found.length));
}

/** Marks that count up from 1 number the clauses of a text, wherever they stand. */
function withoutNumbering(text: string): string {
  let next = 1;
  const inline = text.replace(/(?<![\w.,:/$-])(\d\d?)(?:[)）、]|\.(?!\d))/g, (mark, number) => {
    if (number !== '1' && Number(number) !== next) return mark;
    next = Number(number) + 1;
    return ' '.repeat(mark.length);
  });
  return blank(inline, NUMBERING);
}

function isClaim(mention: Mention, context: Context, ownCounts: ReadonlySet<number>): boolean {
  if (mention.kind !== 'figure') {
    if (mention.asks.length === 0 || (mention.kind === 'time' && PROPOSAL.test(context.before))) return false;
    if (mention.kind !== 'identifier' || /[@/]/.test(mention.text) || HOST.test(mention.text)) return true;
    return !TERM.test(mention.text) && !FILE_EXTENSION.test(mention.text) && /\d.*\d/.test(mention.text);
  }
  const { value } = mention;
  const { before, after } = context;
  // Small numbers in words are mostly grammar: "one of", 一些, 十分.
  if (mention.inWords && mention.per === 1 && (value <= 10 || IDIOM.test(before.slice(-1) + mention.text + after)))
    return false;
  // 4xx is a class of status, FY26 a period and PM 2.5 a name.
  if (/^xx\b/i.test(after) || (/\b(?:FY|PM )$/.test(before) && mention.text.length < 4)) return false;
  if (isInSaying(mention, context)) return false;
  if (isProposed(mention, context)) return false;
  // Units and wholes: "per 100 km", "1 USD = …", "all tests pass (100%)".
  if (/(?:\bper |[a-z]\/|每)$/i.test(before) && [100, 1000].includes(value)) return false;
  if (mention.text === '1' && !CURRENCY_BEFORE.test(before) && !after.startsWith('°')) return false;
  if (mention.text === '100%' && /pass|通过|[×*] ?100%/.test(before + mention.text + after)) return false;
  // The top of a rating scale.
  if (/(?:\d\/|\.\d ?(?:\/|out of)|满分|score of \d+ out of) ?$/.test(before) && [5, 10, 100].includes(value))
    return false;
  // The second half of 2025/26.
  if (Number(/\b20(\d\d)[/–-]$/.exec(before)?.[1]) === value - 1) return false;
  if (!isCount(mention, context)) return true;
  const isLabel = (LABEL.test(before) && !/^[行条]/.test(after)) || (/\[\^?$/.test(before) && after.startsWith(']'));
  return !(value <= 1 || ownCounts.has(value) || (value <= 20 && isLabel));
}

/** Numbers that are as often wording as findings. Money and shares never are. */
function isMinor(mention: Mention, context: Context): boolean {
  if (mention.kind !== 'figure' || mention.step !== 1 || mention.per !== 1 || isMoney(context)) return false;
  const { value } = mention;
  const { before, after } = context;
  // An argument in a snippet of code.
  if (/[a-z][_.][a-z]\w*\([^()]*$/i.test(before)) return true;
  // "2 options", "wait 2-3 minutes", "below 0°C".
  return value === 0 || (value <= 3 && !/^ ?[°℃度]/.test(after));
}

/** The lengths of a text's own lists and tables: "3 suggestions" needs no source when three follow. */
function ownCountsOf(blocks: readonly Block[]): Set<number> {
  const lists = new Map<number, number>();
  for (const block of blocks) if (block.kind === 'item') lists.set(block.list, (lists.get(block.list) ?? 0) + 1);
  const others = blocks.map((block) =>
    block.kind === 'table' ? block.rows.length : (block.text.match(NUMBERING)?.length ?? 0),
  );
  const series = blocks.flatMap((block) => (block.kind === 'table' ? [] : block.text.split(/[，。；：\n]/)));
  return new Set([...lists.values(), ...others, ...series.map((clause) => clause.split('、').length)]);
}

/** Yields often, so that the caller can share the event loop. */
export function* extractClaims(blocks: readonly Block[], wanted: Wanted): Generator<Claim> {
  const ownCounts = ownCountsOf(blocks);
  const headings = blocks.map((block) => (block.kind === 'table' ? block.header.join(' ') : block.text));
  const scales = headingScales(headings.join('\n'));

  function* claimsOf(
    text: string,
    quotations: string[],
    at: (start: number) => string,
    counts: Set<number>,
  ): Generator<Claim> {
    for (const mention of scanInOrder(text)) {
      const context = contextOf(text, mention, scales);
      if (!isClaim(mention, context, counts)) continue;
      // Working that is shown is judged as a calculation is, so "× 12" needs no source.
      const isOperand = mention.kind === 'figure' && OPERATOR.test(context.before);
      const options = isOperand ? operandOptions(mention, context, wanted) : optionsFor(mention, context, wanted);
      if (options)
        yield {
          kind: mention.kind,
          text: mention.text.trim(),
          options,
          place: at(mention.start),
          isMinor: isMinor(mention, context),
        };
    }
    for (const quotation of quotations) {
      const pieces = quotation.split(/\.{3}|…+|\[[^\]]*\]/).map(fold);
      const wants = pieces.filter((piece) => piece.length >= MIN_PHRASE).map((piece) => wanted.phrase(piece));
      if (wants.length > 0) yield { kind: 'quotation', text: quotation, options: [wants], place: at(-1) };
    }
  }

  for (const [index, block] of blocks.entries()) {
    if (block.kind !== 'table') {
      const text = withoutNumbering(blank(plainDigits(block.text), block.kind === 'heading' ? HEADING_NUMBER : /$^/));
      const quotations =
        block.kind === 'data' ? [] : quotationsOf(text, block.kind === 'quote', headings[index - 1]?.slice(-60) ?? '');
      // "Errors: 3" in a list of three states a value, so only the text around a list may count it.
      yield* claimsOf(
        text,
        quotations,
        (start) => placeOf(index, start),
        block.kind === 'item' ? new Set() : ownCounts,
      );
      continue;
    }
    let numbered = true;
    for (const [row, cells] of [block.header, ...block.rows].entries()) {
      numbered &&= row === 0 || Number(cells[0]) === row;
      for (const [column, cell] of cells.entries()) {
        if (numbered && row > 0 && column === 0) continue;
        const text = plainDigits(cell);
        yield* claimsOf(
          text,
          quotationsOf(text, false, ''),
          (start) => placeOf(index, start, row - 1, column),
          new Set(),
        );
      }
    }
  }
}
