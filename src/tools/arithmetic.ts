// Evaluates arithmetic in decimal, so that 0.1 + 0.2 is 0.3. Nothing but the operations below can be reached.
import { Decimal } from 'decimal.js';
import { didYouMean } from '../core/nearest.js';
import { ToolError } from './errors.js';

/** Digits worked with. The last ten absorb rounding, so that 1 / 3 * 3 is 1. */
const PRECISION = 70;
const KEPT_DIGITS = PRECISION - 10;
const MAX_NESTING = 50;

const Exact = Decimal.clone({ precision: PRECISION, rounding: Decimal.ROUND_HALF_UP, maxE: 308, minE: -308 });

const settled = (value: Decimal): Decimal => value.toSignificantDigits(KEPT_DIGITS);

type Operation = [least: number, most: number, apply: (first: Decimal, ...rest: Decimal[]) => Decimal];

const MANY = Number.POSITIVE_INFINITY;
const FUNCTIONS = new Map<string, Operation>([
  ['abs', [1, 1, (x) => x.abs()]],
  ['sqrt', [1, 1, (x) => x.sqrt()]],
  ['exp', [1, 1, (x) => x.clamp(-1000, 1000).exp()]],
  ['ln', [1, 1, (x) => x.ln()]],
  ['log10', [1, 1, (x) => x.log(10)]],
  ['floor', [1, 1, (x) => settled(x).floor()]],
  ['ceil', [1, 1, (x) => settled(x).ceil()]],
  [
    'round',
    [1, 2, (x, places = new Exact(0)) => settled(x).toNearest(Exact.pow(10, places.clamp(-300, 300).trunc().neg()))],
  ],
  ['mod', [2, 2, (x, y) => settled(x).mod(y)]],
  ['pow', [2, 2, (x, y) => x.pow(y)]],
  ['min', [1, MANY, (...values) => Exact.min(...values)]],
  ['max', [1, MANY, (...values) => Exact.max(...values)]],
  ['sum', [1, MANY, (...values) => Exact.sum(...values)]],
  ['mean', [1, MANY, (...values) => Exact.sum(...values).div(values.length)]],
]);

const SPELLINGS: Record<string, string> = { '**': '^', '×': '*', '÷': '/', '−': '-' };
const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]\w*|\*\*|\S/g;
const ADVICE: Record<string, string> = {
  ',': 'write numbers with no thousands separators, and with a point for decimals: 1234.5.',
  '%': 'write 15% as 0.15, and a remainder as mod(a, b).',
};

/** Gives a number where one holds the result exactly, and otherwise its digits as text. */
export function evaluate(expression: string): { result: number | string; rounded?: true } {
  const value = settled(parse(expression));
  if (value.precision() < KEPT_DIGITS - 10) {
    const number = value.toNumber();
    return { result: value.equals(number) ? number : value.toFixed() };
  }
  const short = value.abs().lessThan(1e12);
  return { result: short ? value.toSignificantDigits(15).toNumber() : value.toPrecision(30), rounded: true };
}

function parse(expression: string): Decimal {
  // Full-width digits and brackets are plain ones. Normalising all of it would read 2² as 22.
  const source = expression.replace(/[！-～]/g, (wide) => wide.normalize('NFKC')).toLowerCase();
  if (/\d,0\d\d/.test(source) || (/\d,\d{3}/.test(source) && /, /.test(source))) throw unexpected(',');
  const tokens = (source.match(TOKEN) ?? []).map((token) => (/^\w/.test(token) ? token : (SPELLINGS[token] ?? token)));
  let at = 0;
  let depth = 0;

  function take(token: string): boolean {
    const found = tokens[at] === token;
    if (found) at++;
    return found;
  }

  function sum(): Decimal {
    for (let value = product(); ;) {
      if (take('+')) value = cancelled(value, product());
      else if (take('-')) value = cancelled(value, product().neg());
      else return value;
    }
  }

  function product(): Decimal {
    for (let value = signed(); ;) {
      if (take('*')) value = finite(value.times(signed()));
      else if (take('/')) value = finite(value.div(signed()));
      else return value;
    }
  }

  /** A power binds tighter than a sign and groups from the right: -2^2 is -4, and 2^3^2 is 512. */
  function signed(): Decimal {
    if (++depth > MAX_NESTING) throw new ToolError(`The expression nests more than ${MAX_NESTING} deep.`);
    let value: Decimal;
    if (take('-')) value = signed().neg();
    else if (take('+')) value = signed();
    else {
      value = finite(operand());
      if (take('^')) value = finite(value.pow(signed()));
    }
    depth--;
    return value;
  }

  function operand(): Decimal {
    if (take('(')) return closed(sum());
    const token = tokens[at++];
    if (token === undefined || !/^(\.?\d|[a-z])/.test(token)) throw unexpected(token);
    if (/^[\d.]/.test(token)) return new Exact(token);
    if (token === 'pi') return Exact.acos(-1);
    const [least, most, apply] = FUNCTIONS.get(token) ?? unknown(token);
    if (!take('(')) throw unexpected(tokens[at]);
    const values: [Decimal, ...Decimal[]] = [sum()];
    while (take(',')) values.push(sum());
    if (values.length < least || values.length > most) {
      throw new ToolError(
        `${token} takes ${least === most ? least : `${least} or ${most}`}, not ${values.length} values.`,
        {
          next: ADVICE[','],
        },
      );
    }
    return closed(apply(...values));
  }

  function closed(value: Decimal): Decimal {
    if (!take(')')) throw unexpected(tokens[at]);
    return value;
  }

  const value = sum();
  if (at < tokens.length) throw unexpected(tokens[at]);
  return value;
}

/** Adds, and drops what is left of rounding when the two cancel out, as in 1 / 3 * 3 - 1. */
function cancelled(a: Decimal, b: Decimal): Decimal {
  const total = finite(a.plus(b));
  return total.e < a.e - KEPT_DIGITS ? new Exact(0) : total;
}

function finite(value: Decimal): Decimal {
  if (value.isFinite()) return value;
  throw new ToolError('The expression has no value.', {
    cause: 'a division by zero, a root or logarithm of a negative number, or a number past 1e308.',
  });
}

function unknown(name: string): never {
  const names = [...FUNCTIONS.keys()];
  throw new ToolError(`"${name}" is not known.${didYouMean(name, names)}`, {
    next: `numbers without units, pi, and the functions ${names.join(', ')}.`,
  });
}

function unexpected(token: string | undefined): ToolError {
  if (token === undefined) return new ToolError('The expression ends too early.', { next: 'check its brackets.' });
  return new ToolError(`"${token}" is not expected there.`, {
    next: ADVICE[token] ?? 'only numbers without units, + - * / ^ between them, brackets and functions.',
  });
}
