// Decides what in an answer or a report is a claim, and what is only numbering or wording.
import type { Block } from './blocks.js';
import { FILE_EXTENSION } from './file-claims.js';
import type { Mention } from './mentions.js';
import { fold, HOST, headingScales, plainDigits, scanInOrder } from './scan.js';
import { type Context, CURRENCY_BEFORE, contextOf, isConstant, isCount, optionsFor } from './tolerance.js';
import { MIN_PHRASE, type Options, type Wanted } from './wanted.js';

export interface Claim {
  kind: Mention['kind'] | 'quotation';
  text: string;
  options: Options;
  /** The block's index, then for a table the row and column, then the offset. */
  place: string;
}

export function placeOf(block: number, start: number, row = -1, column = -1): string {
  return `${block}:${row}:${column}:${start}`;
}

/** Names of standards and products, which state nothing about the task. */
const TERM =
  /^(?:utf-?\d+|(?:sha|aes|rsa|base|crc|u?int|float|win|arm|amd|x|gb|cp|windows)-?(?:16|32|64|86|128|256|512|1252|2048|2312|18030)|iso-?\d+(?:-\d+)?|rfc-?\d+|h\.?26\d|x26\d|p(?:50|75|90|95|99)|covid-19|\d[qh]\d\d|i18n|a11y|pm2\.5|pm10|(?:(?:fy)?(?:20)?\d\d-?)?[qh]\d(?:-[qh]\d|-(?:20)?\d\d)?)$/i;
const IDIOM = /^(?:双十[一二]|.?(?:十一[假长黄期]|三十六计|二十四节气|十[二万]分|十万火急|一[千万]个))/;
const NUMBERING = /^\s*(?:[(（]?\d{1,3}[)）、]|\d{1,3}\.(?!\d)|[一二三四五六七八九十]+、)/gm;
const HEADING_NUMBER = /^\d{1,2}(?:\.\d{1,2})*\.?(?=\s)/;
const LABEL =
  /(?:\b(?:step|option|phase|part|stage|figure|table|tip|priority|rank|no\.)|步骤|方案|选项|[图表第#])\s?$/i;

function blank(text: string, pattern: RegExp): string {
  return text.replace(pattern, (found) => ' '.repeat(found.length));
}

function isClaim(mention: Mention, context: Context, ownCounts: ReadonlySet<number>): boolean {
  if (mention.kind !== 'figure') {
    if (mention.asks.length === 0) return false;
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
  if (/^24\/7|^7[x×*]24/.test(mention.text + after) || /(?:24\/7|7[x×*]24)$/.test(before + mention.text)) return false;
  // Working that is shown: "× 12 months", "1 USD = …", "all tests pass (100%)".
  if (isConstant(mention, context) && /[×÷*] ?$| [x/] $|(?:9\/5 \+|[×*] ?[59]\/) ?$/.test(before)) return false;
  if (/(?:\bper |[a-z]\/|每)$/i.test(before) && [100, 1000].includes(value)) return false;
  if (mention.text === '1' && !CURRENCY_BEFORE.test(before) && !after.startsWith('°')) return false;
  if (mention.text === '100%' && /pass|通过|[×*] ?100%/.test(before + mention.text + after)) return false;
  // The top of a rating scale.
  if (/(?:\d\/|\.\d ?(?:\/|out of)|满分|score of \d+ out of) ?$/.test(before) && [5, 10, 100].includes(value))
    return false;
  // The second half of 2025/26 or 230元4角.
  if (Number(/\b20(\d\d)[/–-]$/.exec(before)?.[1]) === value - 1) return false;
  if (/[元块]$/.test(before) && /^[角毛]/.test(after)) return false;
  if (!isCount(mention, context)) return true;
  if (value <= 20 && after.startsWith(') ') && !/[(（]/.test(before)) return false;
  const bracketed = /^[)）\]]/.test(after) && /(?:^|[\s:：;；,，。])[(（]?$|\[\^?$/.test(before);
  const isNumbering = LABEL.test(before) && !/^[行条]/.test(after);
  // "(2)" numbers a clause only when a word follows; after a name it is a quantity.
  const opensClause = bracketed && (after.startsWith(']') || /(?:^|[:：;；,，。.]|and|or)\s*[(（]?$/.test(before));
  return !(value <= 1 || ownCounts.has(value) || (value <= 20 && (isNumbering || opensClause)));
}

const QUOTED = /“([^“”]+)”|「([^「」]+)」|『([^『』]+)』|(?<![\w"])"([^"\n]+)"/g;
/** Introduces the writer's own wording, which quotes nobody. */
const OWN_WORDING =
  /(?:\b(?:subject|titled?|called|named|draft|template|suggest\w*|try|ask|(?:could|just) say|reply with|search\w*(?: \w+){0,3}|query)\b|[—:,] say\b|主题|标题|名为|草稿|模板|建议|搜索|概括|所谓)[^.。"“]{0,24}$/i;
const ATTRIBUTION =
  /(?:\b(?:said|says|wrote|writes|reads|states?d?|complain\w+|customers?|users?)\b|说|写[道明]|称|表示|反馈|规定|客户|用户)[^.。"“]{0,24}$/i;
const CALLOUT = /^\W*(?:note|tip|warning|important|caution|提示|注意?|说明|备注)\s*[:：\]]/i;

function isOwnWording(lead: string): boolean {
  return OWN_WORDING.test(lead) && !ATTRIBUTION.test(lead);
}

function quotationsOf(text: string, wholeIsQuoted: boolean, lead: string): string[] {
  const marked = [...text.matchAll(QUOTED)];
  if (marked.length === 0 && wholeIsQuoted) {
    const label = /^[^:：]{0,12}[:：]/.exec(text)?.[0] ?? '';
    return isOwnWording(lead) || isOwnWording(label) || CALLOUT.test(text)
      ? []
      : [text.replace(/\s(?:—|–|--)[^—–]{0,60}$|——.{0,40}$/, '')];
  }
  return marked
    .filter((match) => {
      const before = text.slice(Math.max(0, match.index - 50), match.index);
      const isTerm = /\b(?:an?|the) $/.test(before) && match[0].split(' ').length <= 5 && !ATTRIBUTION.test(before);
      return !isTerm && !isOwnWording(before);
    })
    .map((match) => match.slice(1).find(Boolean) ?? '');
}

/** A few words in quotation marks are a term, not a quotation. */
function isLong(quotation: string): boolean {
  const han = quotation.match(/[\u3040-\u9fff\uac00-\ud7af]/g)?.length ?? 0;
  return han >= 7 || (quotation.match(/[\p{L}\p{N}'’]+/gu)?.length ?? 0) >= 4;
}

/** The lengths of a text's own lists and tables: "3 suggestions" needs no source when three follow. */
function ownCountsOf(blocks: readonly Block[]): Set<number> {
  const lists = new Map<number, number>();
  for (const block of blocks) if (block.kind === 'item') lists.set(block.list, (lists.get(block.list) ?? 0) + 1);
  const others = blocks.map((block) =>
    block.kind === 'table' ? block.rows.length : (block.text.match(NUMBERING)?.length ?? 0),
  );
  return new Set([...lists.values(), ...others]);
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
      const options = optionsFor(mention, context, wanted);
      yield { kind: mention.kind, text: mention.text.trim(), options, place: at(mention.start) };
    }
    for (const quotation of quotations.filter(isLong)) {
      const pieces = quotation.split(/\.{3}|…+|\[[^\]]*\]/).map(fold);
      const wants = pieces.filter((piece) => piece.length >= MIN_PHRASE).map((piece) => wanted.phrase(piece));
      if (wants.length > 0) yield { kind: 'quotation', text: quotation, options: [wants], place: at(-1) };
    }
  }

  for (const [index, block] of blocks.entries()) {
    if (block.kind !== 'table') {
      const text = blank(blank(plainDigits(block.text), NUMBERING), block.kind === 'heading' ? HEADING_NUMBER : /$^/);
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
