/** A piece of an answer or a report, free of markup. */
export type Block =
  | { kind: 'heading'; text: string; level: number }
  | { kind: 'paragraph' | 'quote'; text: string }
  /** `list` is the same for the items of one list. */
  | { kind: 'item'; text: string; list: number }
  /** A value of JSON or a line of a code block: its quotation marks are syntax. */
  | { kind: 'data'; text: string }
  | Table;

export interface Table {
  kind: 'table';
  header: string[];
  rows: string[][];
}
