// What a successful call's arguments allow. They may say what it worked on, and never stand behind a quantity.
import { isRecord } from '../json.js';
import type { Evidence } from './evidence.js';
import { baseName, FILE_EXTENSION } from './file-claims.js';
import { scan } from './scan.js';
import { boundsOf, echoOf, isQuery } from './sql.js';

export type Leaf = [key: string, text: string];

/** A number under such a key says how to look. */
const AMOUNT_KEY = /^(?:limit|offset|page|top|max|min|num|count$|[nk]$|depth|per_?page)/i;
const WINDOW_KEY = /days|hours|minutes|weeks|months|^(?:window|period|since|last|range)/i;
const BOUND_KEY = /^(?:threshold|m(?:ax|in)(?!ute))/i;
/** A bare date says which day a call worked on. */
const BARE_DATE =
  /^(?:19|20)\d\d-(?:0\d|1[0-2])-[0-3]\d(?:[T ][0-2]\d:[0-5]\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?$/;
const ADDRESS = /^https?:\/\/\S+$/;
const FILE_KEY = /path|file|^(?:input|source|doc\w*|name)$/i;
const PROSE_KEY = /text|content|message|body|note|title|subject|reason|value/i;
const SEARCH_KEY = /^(?:q|query|search\w*|keywords?|terms?|pattern)$/i;
/** Such a result confirms nothing that it was asked about. */
const FOUND_NOTHING =
  /not.?found|\bno (?:\w+ )?(?:result|match|record|hit|such)|\bnothing\b|"(?:found|exists)": ?false|"(?:results|matches|hits|items)": ?\[\]|未找到|没有找到|不存在|无结果|查无/i;

function isSmallSetting([key, value]: Leaf): boolean {
  return [AMOUNT_KEY, WINDOW_KEY, BOUND_KEY].some((kind) => kind.test(key)) && /^(?:\d\d?|100)$/.test(value);
}

/** An address carries arguments of its own. */
function unpacked(leaf: Leaf): Leaf[] {
  if (!ADDRESS.test(leaf[1]) || !URL.canParse(leaf[1])) return [leaf];
  const { pathname, searchParams, hash } = new URL(leaf[1]);
  const numbers = `${pathname}/${hash.slice(1)}`.split('/').filter((piece) => /^(?!20\d\d$)[\d.,]{3,}$/.test(piece));
  return [leaf, ...searchParams, ...numbers.map((number): Leaf => ['', number])];
}

/** A result often holds a 5 or a 20 of its own, so a small setting is cut out only where the result reports it. */
function withoutSetting(text: string, [key, value]: Leaf): string {
  const name = /[a-z]+/i.exec(key)?.[0] ?? '';
  const lead = `(?:\\b|_)(?:${name}|top|first|last|past|showing)(?:_[a-z]+)?[\\s"\\\\:=]{1,5}`;
  const rest = text.replace(new RegExp(`${value}(?![.,]?\\d)(?<=${lead}${value})`, 'gi'), 'null');
  if (rest.length > 100_000 || !rest.startsWith('{')) return rest;
  try {
    const result: unknown = JSON.parse(rest);
    if (!isRecord(result)) return rest;
    const fields = Object.keys(result).filter(
      (field) => String(result[field]) === value && !/count|total/i.test(field),
    );
    return fields.reduce((json, field) => json.replace(`"${field}":${value}`, `"${field}":null`), rest);
  } catch {
    return rest;
  }
}

/** The keys of the addresses and codes in `text`, without the numbers inside them. */
export function namesOf(text: string): string[] {
  const keys = scan(text).flatMap((mention) => (mention.kind === 'figure' ? [] : mention.gives));
  return keys.filter((key) => key.startsWith('id:'));
}

function scopeOf([key, value]: Leaf): string[] {
  if (isQuery(value)) return boundsOf(value);
  if (key === 'expression') return (value.match(/[\d.]+/g) ?? []).map((number) => `constant:${number}`);
  const number = Number(/^-?([\d.]+) ?[a-z]*$/i.exec(value)?.[1]);
  if (Number.isNaN(number)) return [];
  if (WINDOW_KEY.test(key)) return [`window:${number}`];
  return [...(AMOUNT_KEY.test(key) ? [`top:${number}`] : []), ...(BOUND_KEY.test(key) ? [`bound:${number}`] : [])];
}

/** The years and dates that a call looked at. A date gives no quantity. */
function periodsOf(text: string): string[] {
  const years = (text.match(/(?<![\d.])20[0-4]\d(?!\d|\.\d)/g) ?? []).map((year) => `year:${year}`);
  return [
    ...years,
    ...scan(text).flatMap((mention) => (mention.kind === 'date' || mention.kind === 'time' ? mention.gives : [])),
  ];
}

function isCode([key, value]: Leaf): boolean {
  return !SEARCH_KEY.test(key) && !PROSE_KEY.test(key) && /^[\w./-]{2,80}$/i.test(value) && namesOf(value).length > 0;
}

/** Parts a successful call's result from its arguments. `keys` are what the arguments alone let an answer name. */
export function separate(given: readonly Leaf[], result: string): Required<Evidence> & { keys: string[] } {
  const leaves = given.flatMap(unpacked);
  const keys = leaves.flatMap(scopeOf);
  const echoes: string[] = [];
  const cuts: string[] = [];
  const found = !FOUND_NOTHING.test(result.slice(0, 300));
  let text = result;
  for (const leaf of leaves) {
    const [key, value] = leaf;
    if (isSmallSetting(leaf)) text = withoutSetting(text, leaf);
    else if (isQuery(value)) {
      // A filter's values are real when rows hold them, but not where the result repeats the whole query.
      text = text.replaceAll(JSON.stringify(value).slice(1, -1), '');
      echoes.push(echoOf(value));
      keys.push(...periodsOf(value.replace(/^[\s\S]*?(?:\bwhere\b|$)/i, '')));
    } else if (ADDRESS.test(value)) {
      // An address that answered exists.
      text = text.replaceAll(value, ' ');
      keys.push(...namesOf(value));
    } else if (BARE_DATE.test(value) || /^[0-2]?\d:[0-5]\d$/.test(value)) keys.push(...periodsOf(value));
    else if (found && FILE_KEY.test(key) && value.length < 200 && FILE_EXTENSION.test(value)) {
      // A name is cut out where it stands, so that a file may hold the same number as its name.
      cuts.push(value, baseName(value), ...(/^[\d.]+(?=\.[a-z]\w*$)/i.exec(baseName(value)) ?? []));
      keys.push(...periodsOf(value));
    } else if (found && value.length < 200 && SEARCH_KEY.test(key) && /\p{L}{2}.*\s|\s.*\p{L}{2}/u.test(value)) {
      // So is a search of several words, since what it finds is bound to hold some of them.
      cuts.push(value);
    } else {
      echoes.push(value);
      if (/^(?:year|month|period|quarter)$/i.test(key)) keys.push(...periodsOf(value));
      if (found && isCode(leaf) && result.includes(value)) keys.push(...namesOf(value));
    }
  }
  return { text, echoes, cuts, keys };
}
