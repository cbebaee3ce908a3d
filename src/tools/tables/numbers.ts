/** What one cell holds. Which mark is the decimal one is settled later, for the whole column. */
export const Kind = {
  missing: 0,
  /** A number that says nothing about the decimal mark. */
  plain: 1,
  /** 1.5, 1,234.5 or 1,234,567. */
  point: 2,
  /** 1,5, 1.234,5 or 1.234.567. */
  comma: 3,
  /** 1.234 and 1,234: read as a fraction until the column shows otherwise. */
  pointOrGroup: 4,
  commaOrGroup: 5,
  /** Digits that a number would change: leading zeros, a phone number, or too many to hold exactly. */
  code: 6,
  text: 7,
} as const;
export type Kind = (typeof Kind)[keyof typeof Kind];

/** 1 for the kinds from `plain` to `commaOrGroup`. It takes no branch, which the processor would guess wrong among gaps. */
export function numericBit(kind: number): number {
  return (0b111110 >> kind) & 1;
}

export function isNumeric(kind: number): boolean {
  return numericBit(kind) === 1;
}

const SPACE = 32;
const APOSTROPHE = 39;
const PLUS = 43;
const COMMA = 44;
const MINUS = 45;
const POINT = 46;
const ZERO = 48;
export const POWERS = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

const MISSING =
  /^(?:|n\/?a|n\.[ad]\.?|k\.a\.|nan|nat|null|none|nil|missing|<na>|\(blank\)|\\n|[-–—]{1,3}|\.{1,3}|…|[?/:]|#n\/a|#nv|#(?:div\/0|value|ref|num|null)!|#name\?|\p{Sc} ?-|- ?\p{Sc})$/iu;
const CURRENCY =
  '(?:US|AU|CA|NZ|HK|MX|NT|[ACRS])?\\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|BRL|MXN|ZAR|SGD|HKD|KRW|TRY|RUB|AED|[kK]r\\.?|zł|Kč|Ft|Rs\\.?|Fr\\.|元|円|руб\\.?';
const DRESSED = new RegExp(
  `^(\\()? ?([+-])? ?(${CURRENCY})? ?(\\()?([+-])? ?([\\d.,](?:[\\d.,' ]*\\d)?)([eE][+-]?\\d+)? ?(\\))? ?(${CURRENCY}|%)? ?(\\)|-|CR|DR|Cr|Dr)?$`,
  'u',
);

export function isMissing(text: string): boolean {
  return text.length <= 9 && MISSING.test(text);
}

/** Reads one number at a time. The value and unit are left in fields, so that a cell costs no allocation. */
export class NumberReader {
  value = 0.5;
  /** The currency or percent sign of the last cell given to `fromText`. */
  unit = '';

  /** Reads a sign, digits, grouping and a fraction. Anything else is `Kind.text`. */
  fromBytes(bytes: Buffer, from: number, end: number): Kind {
    const sign = bytes[from];
    const start = sign === MINUS || sign === PLUS ? from + 1 : from;
    let mantissa = 0;
    let marks = 0;
    let firstMark = 0;
    let firstAt = 0;
    let lastMark = 0;
    let lastAt = 0;
    for (let at = start; at < end; at++) {
      const byte = bytes[at] as number;
      const digit = byte - ZERO;
      if (digit >= 0 && digit <= 9) {
        mantissa = mantissa * 10 + digit;
        continue;
      }
      if (byte !== POINT && byte !== COMMA && byte !== SPACE && byte !== APOSTROPHE) return Kind.text;
      if (marks++ === 0) {
        firstMark = byte;
        firstAt = at;
      } else {
        // The mark before this one groups digits: by three, or by two as in India's 1,00,000.
        const group = at - lastAt - 1;
        if (lastMark !== firstMark) return Kind.text;
        if (group !== 3 && !(group === 2 && byte === COMMA && lastMark === COMMA)) return Kind.text;
      }
      lastMark = byte;
      lastAt = at;
    }
    if (end - start === marks) return Kind.text;
    const padded = bytes[start] === ZERO;
    if (marks === 0) {
      if ((padded && end - start > 1) || (sign === PLUS && end - start > 9)) return Kind.code;
      this.value = sign === MINUS ? 0 - mantissa : mantissa;
      return mantissa > Number.MAX_SAFE_INTEGER ? Kind.code : Kind.plain;
    }
    const lead = firstAt - start;
    let decimals = end - lastAt - 1;
    const mayGroup = lead >= 1 && lead <= 3 && !padded;
    let kind: Kind = lastMark === POINT ? Kind.point : Kind.comma;
    if (lastMark === SPACE || lastMark === APOSTROPHE || (marks > 1 && lastMark === firstMark)) {
      if (!mayGroup || decimals !== 3 || lastMark !== firstMark) return Kind.text;
      if (lastMark === SPACE && sign === PLUS && marks > 2) return Kind.code;
      kind = lastMark === COMMA ? Kind.point : lastMark === POINT ? Kind.comma : Kind.plain;
      decimals = 0;
    } else if (marks > 1) {
      if (!mayGroup) return Kind.text;
    } else if (decimals === 3 && mayGroup) {
      kind = lastMark === POINT ? Kind.pointOrGroup : Kind.commaOrGroup;
    } else if (padded && lead > 1) return Kind.code;
    // Both operands are exact here, so the quotient is the correctly rounded value.
    const value =
      mantissa <= Number.MAX_SAFE_INTEGER && decimals < POWERS.length
        ? mantissa / (POWERS[decimals] as number)
        : manyDigits(bytes.toString('latin1', start, end), marks === 1, decimals);
    this.value = sign === MINUS ? 0 - value : value;
    return Number.isFinite(value) ? kind : Kind.text;
  }

  /** Also reads missing-value markers, currencies, percentages, exponents and accounting negatives. */
  fromText(text: string): Kind {
    this.unit = '';
    if (isMissing(text)) return Kind.missing;
    if (text.length > 64) return Kind.text;
    const match = DRESSED.exec(text.replace(/[^ -~]/g, plainCharacter));
    if (!match) return Kind.text;
    const [, open, sign, before, innerOpen, innerSign, digits = '', exponent, close, after, tail] = match;
    const bracketed = Boolean(open ?? innerOpen);
    if (bracketed !== Boolean(close ?? tail === ')') || (sign && innerSign)) return Kind.text;
    this.unit = before ?? after ?? '';
    const bytes = Buffer.from(sign === '+' && !this.unit ? `+${digits}` : digits, 'latin1');
    let kind = this.fromBytes(bytes, 0, bytes.length);
    if (!isNumeric(kind)) return kind;
    if (exponent) {
      // 12E45 is as likely a product or gene code; programs write one leading digit, or a sign.
      if (kind === Kind.plain && digits.length > 1 && !/[+-]/.test(exponent)) return Kind.text;
      this.value = Number(digits.replace(',', '.') + exponent);
      if (!Number.isFinite(this.value)) return Kind.text;
      if (kind >= Kind.pointOrGroup) kind = kind === Kind.pointOrGroup ? Kind.point : Kind.comma;
    }
    if (bracketed || (sign ?? innerSign) === '-' || /^(?:-|dr)$/i.test(tail ?? '')) this.value = 0 - this.value;
    return kind;
  }
}

function manyDigits(text: string, oneMark: boolean, decimals: number): number {
  return Number(oneMark ? text.replace(',', '.') : `${text.replace(/\D/g, '')}e-${decimals}`);
}

/** Typographic minus signs, apostrophes and spaces, and full-width digits. */
function plainCharacter(character: string): string {
  if ('−–'.includes(character)) return '-';
  return character === '’' ? "'" : character === '₨' ? character : character.normalize('NFKC');
}

/** Drops the noise of binary arithmetic, which lies past the fifteenth digit. */
export function tidy(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(15));
}
