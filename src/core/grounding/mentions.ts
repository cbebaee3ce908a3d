interface Span {
  text: string;
  start: number;
}

/** A quantity, without its sign. */
export interface Figure extends Span {
  kind: 'figure';
  /** With its scale: 1,200,000 for "1.2M", and 12 for "12%". */
  value: number;
  /** The place of its last digit: 100,000 for "1.2M". */
  step: number;
  scale: number;
  /** 100 for a percentage, 1000 for per mille, otherwise 1. */
  per: number;
  /** Another factor that it may carry: "5m" may be minutes, and the 3 of "3-5万" is 30,000. */
  maybeTimes?: number;
  /** Its other reading, as several numbers: "120,340" in a row of CSV. */
  parts?: number[];
  inWords?: boolean;
}

/** Something that must match by key and cannot be rounded. */
export interface Name extends Span {
  kind: 'date' | 'time' | 'identifier';
  /** As a claim, it traces when evidence gives any of these keys. */
  asks: string[];
  /** As evidence, it gives these. */
  gives: string[];
  /** As a claim, it also traces when evidence gives all of these. */
  assembled?: string[];
  /** As a claim that says "about", it also traces to these. */
  rounded?: string[];
  /** As a claim, it also traces to this exact number. */
  number?: number;
}

export type Mention = Figure | Name;

/** One shape of mention. What it reads is blanked, so that later readers do not see it. */
export interface Reader {
  /** A quick test that spares most text the full pattern. */
  hint?: RegExp;
  pattern: RegExp;
  /** Undefined leaves the text to later readers. */
  read(match: RegExpExecArray): Mention[] | undefined;
}
