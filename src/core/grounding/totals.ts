// Finds stated totals and adds their parts up again.
import type { Block, Table } from './blocks.js';
import { placeOf } from './extract.js';
import type { Figure } from './mentions.js';
import { plainDigits, scanInOrder } from './scan.js';
import { CURRENCY_BEFORE, contextOf } from './tolerance.js';

export interface Total {
  place: string;
  text: string;
  /** Says what was added up, for the model. */
  parts: string;
  sum: number;
  addsUp: boolean;
  /** It follows from its parts alone, digit for digit, and so needs no source of its own. */
  follows: boolean;
  /** The parts shown may be only some of them, so a total that a tool gave can stand. */
  mayBePartial: boolean;
}

export interface Amount {
  figure: Figure;
  /** With its sign. */
  value: number;
  unit: string;
}

const TOTAL_WORD = '(?:grand |sub-?)?totals?|sum|overall|合计|总计|共计|小计|总数|总和|总额';
const ONLY_TOTAL = new RegExp(`^[^\\p{L}]*(?:${TOTAL_WORD})(?: ?[(（].*[)）])?[^\\p{L}]*$`, 'iu');
const STARTS_TOTAL = new RegExp(`^[^\\p{L}]*(?:${TOTAL_WORD})(?![a-z])`, 'iu');
const TOTAL_LINE = /\b(?:(?:sub)?totals?|sum|overall|(?:al)?together)\b|[合总小]计|总[数和额]|共计? ?\d/i;
const TOTAL_BEFORE =
  /(?:\b(?:total(?:s|l?ing)?|sum|(?:al)?together|combined|adds? up to)\b(?: [a-z]+){0,3}|合计|总计|共计?|总[数和额][为是]?|=)[^\p{L}\d]{0,5}$/iu;
const TOTAL_AFTER = /^(?: ?\p{L}+(?: \p{L}+)?)? (?:in total|in all|total|altogether|combined)\b/iu;
const PARTIAL =
  /\b(?:top|largest|biggest|main|first|includ\w+|sample|excerpt|selected|some|such as)\b|其中|前[\d一二三四五六七八九十]|主要|部分|包括|…|\.{3}/i;
/** Lines with these labels are not all terms of one sum. */
const MIXED =
  /\b(?:discount|coupon|credit|refund|quantity|qty|price|order|id)\b|折扣|优惠|减免|退款|数量|单价|[单编]号/i;
const NOT_A_SUM = /\b(?:each|per|times|minus|less|average)\b|[×*/÷每]|\d ?x\b| - /i;
const NOT_ADDITIVE =
  /\b(?:avg|average|mean|median|rate|ratio|per|max|min|unique|distinct|unit|year|id)\b|均|率|单价|最[高低大小]|去重|编号/i;

export function isTotalRow(cells: readonly string[]): boolean {
  return cells.slice(0, 2).some((cell) => ONLY_TOTAL.test(cell));
}

export function amountsOf(written: string): Amount[] {
  const text = plainDigits(written);
  return scanInOrder(text).flatMap((figure) => {
    if (figure.kind !== 'figure' || figure.inWords) return [];
    const { before, after } = contextOf(text, figure);
    const negative = /(?:^|[\s(:：])(?:-[$€£¥￥]?|[$€£¥￥]-)$/.test(before) || /^\([$€£¥￥]?[\d.,]+\)$/.test(text);
    const word =
      /^(?:(?![和与及或加共合总])[一-鿿]|\s?(?!(?:in|and|for|from|on|at|plus|to|total|altogether|combined|were|are)\b)[a-z]+)/.exec(
        after,
      )?.[0];
    const unit = figure.per > 1 ? '%' : (CURRENCY_BEFORE.exec(before)?.[0] ?? word ?? '').trim();
    return [{ figure, value: negative ? -figure.value : figure.value, unit }];
  });
}

export function sumOf(amounts: readonly Amount[]): number {
  return Number(amounts.reduce((sum, { value }) => sum + value, 0).toPrecision(14));
}

/** Rounded parts may miss their total a little; whole numbers must meet it exactly. */
export function addsUp(parts: readonly Amount[], total: Amount): boolean {
  const slack = ({ figure }: Amount): number => (figure.step === 1 && figure.per === 1 ? 0 : figure.step / 2);
  const allowed = parts.reduce((sum, part) => sum + slack(part), total.figure.step / 2 - 1e-9);
  return Math.abs(sumOf(parts) - total.value) <= allowed;
}

/** `readings` are the sets of parts that the total may be of; the first is the one reported. */
function judge(total: Amount, readings: Amount[][], place: string, mayBePartial: boolean, label?: string): Total[] {
  const [parts = []] = readings;
  const fitting = readings.find((reading) => reading.length > 0 && addsUp(reading, total));
  const shown = fitting ?? parts;
  const sum = sumOf(shown);
  // Shares overlap, and a "total" below one of its parts is an average or a balance: neither is a sum.
  const isSum = total.unit !== '%' && parts.length > 1 && parts.every((part) => part.value < total.value);
  if (!fitting && !isSum) return [];
  const listed = label ?? shown.map((part) => part.figure.text).join(' + ');
  const isExact = Math.abs(sum - total.value) <= total.figure.step / 2 || (total.unit === '%' && total.value === 100);
  const follows = Boolean(fitting) && isExact && shown.every((part) => part.value !== total.value);
  return [{ place, text: total.figure.text, parts: listed, sum, addsUp: Boolean(fitting), follows, mayBePartial }];
}

function columnTotals(table: Table, index: number, partial: boolean): Total[] {
  const mixed = table.rows.some((cells) => MIXED.test(cells[0] ?? ''));
  const statesTotal = (cells: string[]): boolean => isTotalRow(cells) || STARTS_TOTAL.test(cells[0] ?? '');
  if (!table.rows.some(statesTotal)) return [];
  return table.header.flatMap((name, column) => {
    const amounts = table.rows.map((cells) => amountsOf(cells[column] ?? '')[0]);
    const all = table.rows.flatMap((cells, row) => (statesTotal(cells) ? [] : (amounts[row] ?? [])));
    let [seen, subtotalled] = [0, 0];
    return table.rows.flatMap((cells, row) => {
      const amount = amounts[row];
      if (amount && !statesTotal(cells)) seen++;
      if (!amount || !statesTotal(cells)) return [];
      const [above, group] = [all.slice(0, seen), all.slice(subtotalled, seen)];
      subtotalled = seen;
      const readings = /sub|小计/i.test(cells.slice(0, 2).join()) ? [group, above] : [all, above, group];
      const place = placeOf(index, amount.figure.start, row, column);
      const lenient = mixed || !isTotalRow(cells) || (partial && amount.value > sumOf(all));
      const found = judge(amount, readings, place, lenient, `the column "${name}"`);
      return found.filter((total) => total.addsUp || !NOT_ADDITIVE.test(name));
    });
  });
}

/** A "Total" column may be a sum of the cells before it, or a product, or a figure of its own. */
function rowTotals(table: Table, index: number): Total[] {
  const column = table.header.findLastIndex((name) => ONLY_TOTAL.test(name));
  if (column < 3 || table.header.some((name) => MIXED.test(name))) return [];
  return table.rows.flatMap((cells, row) => {
    const parts = cells.slice(1, column).flatMap((cell) => amountsOf(cell).slice(0, 1));
    const [total] = amountsOf(cells[column] ?? '');
    return total ? judge(total, [alike(total, parts)], placeOf(index, total.figure.start, row, column), true) : [];
  });
}

function alike(total: Amount, amounts: readonly Amount[]): Amount[] {
  const same = amounts.filter(({ unit }) => unit === total.unit);
  if (/^[%$€£¥￥]/.test(total.unit)) return same;
  return amounts.filter(({ unit }) => !/^[%$€£¥￥]/.test(unit) && (!total.unit || !unit || unit === total.unit));
}

/** The total follows its parts in one line. One that comes first may have parts left unsaid, so it can only be confirmed. */
function proseTotals(line: string, at: (start: number) => string): Total[] {
  const amounts = amountsOf(line);
  if (amounts.length < 3 || amounts.length > 60) return [];
  return amounts.flatMap((total, index) => {
    const { start, text } = total.figure;
    const before = line.slice(0, start);
    if (!TOTAL_BEFORE.test(before.slice(-48)) && !TOTAL_AFTER.test(line.slice(start + text.length))) return [];
    const earlier = alike(total, amounts.slice(0, index));
    const later = alike(total, amounts.slice(index + 1));
    // Units are a guess from the next word, so a sum is also tried without them.
    const any = alike({ ...total, unit: '' }, amounts.slice(0, index));
    const tails = [earlier, any, earlier.filter(({ unit }) => unit === total.unit)]
      .flatMap((list) => list.map((_, from) => list.slice(from)))
      .filter((parts) => parts.length > 1);
    const heads = later.map((_, to) => later.slice(0, to + 1)).filter((parts) => parts.length > 1);
    const stretch = before.slice(earlier[0]?.figure.start);
    const isEquation = /^[^\p{L}]*\+[^\p{L}]*=\W*$/u.test(stretch);
    const ofOneKind = new Set(earlier.map(({ unit }) => unit).filter(Boolean)).size <= 1;
    const sure = ofOneKind && !NOT_A_SUM.test(stretch) && (isEquation || !/=\W*$/.test(before));
    // "The total is 250 (120 + 80)" spells its sum out.
    const spelt = /^[^(（:：]{0,12}[(（:：]([^()（）]+\+[^()（）]+)/.exec(line.slice(start + text.length))?.[1];
    if (spelt && !NOT_A_SUM.test(spelt)) return judge(total, [alike(total, amountsOf(spelt))], at(start), false);
    return judge(total, [sure ? earlier : [], ...tails, ...heads], at(start), !isEquation).filter(
      (found) => found.addsUp || sure,
    );
  });
}

interface Line {
  text: string;
  block: number;
  offset: number;
  /** Lines of one list or paragraph share it. */
  group: string;
}

/** The one amount like `total` of each line from `from` on, up or down, and the line that ended the run. */
function runOf(lines: readonly Line[], from: number, by: 1 | -1, total: Amount): { parts: Amount[]; end: number } {
  const parts: Amount[] = [];
  let end = from;
  for (let line = lines[end]; line && line.group === lines[from]?.group; line = lines[end]) {
    const amounts = TOTAL_LINE.test(line.text) ? [] : alike(total, amountsOf(line.text));
    if (amounts.length !== 1) break;
    parts.push(...amounts);
    end += by;
  }
  return { parts: by === 1 ? parts : parts.reverse(), end };
}

/** A line such as "Total: 459" under lines that each hold one amount of its kind. Over them, it can only be confirmed. */
function listTotals(lines: readonly Line[], index: number): Total[] {
  const line = lines[index];
  const next = lines[index + 1]?.group ?? '';
  // A line that leads into a list may give its total without saying so.
  const leadsIn = next.startsWith('list') && next !== line?.group;
  if (!line || line.text.length > 200 || !(leadsIn || TOTAL_LINE.test(line.text))) return [];
  return amountsOf(line.text).flatMap((total) => {
    const { parts, end } = runOf(lines, index - 1, -1, total);
    const lead = lines[end]?.text ?? '';
    const whole = lines[end]?.group !== lines[index - 1]?.group || !/\d/.test(lead);
    const mixed = PARTIAL.test(lead) || lines.slice(end + 1, index).some(({ text }) => MIXED.test(text));
    const plain = whole && !mixed && ONLY_TOTAL.test(line.text.slice(0, total.figure.start));
    const place = placeOf(line.block, line.offset + total.figure.start);
    const found = judge(total, [parts, runOf(lines, index + 1, 1, total).parts], place, !plain);
    return found.filter(({ addsUp }) => addsUp || STARTS_TOTAL.test(line.text));
  });
}

export function findTotals(blocks: readonly Block[]): Total[] {
  const lines: Line[] = [];
  const tables = blocks.flatMap((block, index) => {
    if (block.kind === 'table') {
      const lead = blocks.slice(Math.max(0, index - 2), index).map((each) => (each.kind === 'table' ? '' : each.text));
      const partial = PARTIAL.test([...lead, ...block.header, ...block.rows.map((cells) => cells[0])].join(' '));
      return [...columnTotals(block, index, partial), ...rowTotals(block, index)];
    }
    const group = block.kind === 'item' ? `list ${block.list}` : `block ${index}`;
    for (const match of plainDigits(block.text).matchAll(/.+/g)) {
      lines.push({ text: match[0], block: index, offset: match.index, group });
    }
    return [];
  });
  const others = lines.flatMap((line, index) => [
    ...listTotals(lines, index),
    ...proseTotals(line.text, (start) => placeOf(line.block, line.offset + start)),
  ]);
  return [...tables, ...others];
}
