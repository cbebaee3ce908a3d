// Decides how much of each tool result is evidence. Text that the model wrote never is, however it comes back.
import { isRecord, type Json } from '../json.js';
import type { ToolCall, ToolEntry } from '../transcript.js';
import { type Leaf, namesOf, separate } from './arguments.js';
import type { Evidence } from './evidence.js';
import { baseName } from './file-claims.js';
import { plainDigits, scan } from './scan.js';
import { isQuery, selectedOf, withoutColumns } from './sql.js';
import { contextOf, isDirection, operandOptions } from './tolerance.js';
import { type Options, sourceOf, type Wanted } from './wanted.js';

interface Operand {
  text: string;
  options: Options;
}

/** A file or stored result that holds the model's words, or was computed from them. */
interface Authored {
  texts: string[];
  /** False for an edit of somebody else's file. */
  whole: boolean;
  operands?: Operand[];
}

/** What a call's result rests on. */
interface Basis {
  operands: Operand[];
  columns: { column: number; operands: Operand[] }[];
  /** The figures that a sub-agent was told, if the call turns out to be to one. */
  told: Operand[];
}

/** These return the model's own words, or part of a result that is read whole anyway. */
const NEVER_EVIDENCE = new Set(['search_history', 'read_result', 'recall', 'remember', 'forget']);
export const PERSON_TOOLS = new Set(['ask_user', 'hand_off']);

const CALCULATOR = /calc|^(?:add|sum|subtract|multiply|divide)$/i;
const PATH_KEY = /^(?:path|file|file_?(?:name|path))$/i;
const CONTENT_KEY = /^(?:contents?|text|data|rows|edits|replace\w*|new\w*)$/i;
const SAVE_KEY = /save|^out|^dest/i;

/** Every key and plain value, each value with the key nearest to it. */
export function leavesOf(value: Json, key = ''): Leaf[] {
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, key));
  if (isRecord(value)) return Object.entries(value).flatMap(([name, item]) => leavesOf(item, name));
  return [[key, String(value)]];
}

function normalPath(path: string): string {
  return path.replaceAll('\\', '/').replace(/^(?:.*\/)?output\/[^/]+\/|^(?:\.|output)\//, '');
}

/** The file that a call fills with the model's own text, whichever tool does it. */
export function writtenBy(call: ToolCall): { path: string; texts: string[]; whole: boolean } | undefined {
  const entries = Object.entries(call.arguments);
  const path = entries.find(([key]) => PATH_KEY.test(key))?.[1];
  const content = entries.filter(([key]) => CONTENT_KEY.test(key));
  if (typeof path !== 'string' || content.length === 0 || /search|find|read|grep/i.test(call.name)) return undefined;
  const texts = content.flatMap(([, value]) => leavesOf(value).map(([, text]) => text));
  return {
    path: normalPath(path),
    texts,
    whole: !/edit|append|replace|patch/i.test(call.name) && !call.arguments.append,
  };
}

/** Sees each call twice: `plan` in a first pass over the run, and `admit` in a second, as evidence streams past. */
export class Provenance {
  /** Operands that kept a calculation from counting. */
  readonly untraced = new Set<string>();
  private readonly bases = new Map<string, Basis>();
  private readonly planned = new Map<string, Authored>();
  private readonly spoiled = new Set<string>();
  /** What the model has written so far, by file name. */
  private readonly written = new Map<string, string[]>();
  private readonly nameLengths = new Set<number>();

  constructor(private readonly wanted: Wanted) {}

  plan(call: ToolCall): void {
    const write = writtenBy(call);
    if (write) {
      const earlier = write.whole ? undefined : this.planned.get(write.path);
      const texts = [...(earlier?.texts ?? []), ...write.texts];
      this.planned.set(write.path, { texts, whole: write.whole || Boolean(earlier?.whole) });
      return;
    }
    const basis: Basis = { operands: [], columns: [], told: [] };
    for (const [key, text] of leavesOf(call.arguments)) {
      const file = this.planned.get(normalPath(text));
      if (file?.whole) {
        file.operands ??= this.operandsOf(file.texts.join('\n'), 'file');
        basis.operands = basis.operands.concat(file.operands);
      } else if (isQuery(text)) {
        for (const { literals, column } of selectedOf(text)) {
          const operands = this.operandsOf(literals, 'formula');
          if (column === undefined) basis.operands = basis.operands.concat(operands);
          else if (operands.length > 0) basis.columns.push({ column, operands });
        }
      } else if (CALCULATOR.test(call.name) || key === 'expression') {
        basis.operands = basis.operands.concat(this.operandsOf(text, 'formula'));
      }
    }
    const { task, inputs } = call.arguments;
    const told = leavesOf([task ?? '', inputs ?? '']).map(([, text]) => text);
    basis.told = this.operandsOf(told.join('\n'), 'task');
    if (basis.operands.length + basis.columns.length + basis.told.length > 0) this.bases.set(call.id, basis);
  }

  private operandsOf(written: string, kind: 'formula' | 'file' | 'task'): Operand[] {
    const isFormula = kind === 'formula';
    // Spaces keep "10-4-3" from reading as a code or a date, and "log10(" from reading as a number.
    const plain = plainDigits(written);
    const text = isFormula
      ? plain.replace(/[a-z]+\d+(?=\()|,\s*\d\)\s*$(?<=^\s*round\(.*)/gi, '').replace(/(?<!\de)[-/]/gi, ' $& ')
      : plain;
    return scan(text).flatMap((figure) => {
      if (figure.kind !== 'figure' || figure.inWords) return [];
      const context = contextOf(text, figure);
      if (kind === 'task' && isDirection(figure, context)) return [];
      const options = operandOptions(figure, context, this.wanted);
      // Rows and points may be numbered.
      return options && (isFormula || figure.step !== 1 || figure.value > 10) ? [{ text: figure.text, options }] : [];
    });
  }

  /** `text` is the whole result. */
  admit(entry: ToolEntry, call: ToolCall | undefined, text: string): Evidence | undefined {
    if (entry.ok && PERSON_TOOLS.has(entry.tool)) return { text, echoes: [] };
    const leaves = leavesOf(call?.arguments ?? {});
    const write = call && writtenBy(call);
    if (write) {
      const name = baseName(write.path);
      this.written.set(name, [...(this.written.get(name) ?? []), ...write.texts]);
      this.nameLengths.add(name.length);
    }
    const child = subAgentOf(text);
    const { kept, complete } = this.computed(entry, leaves, child ?? text);
    if (!complete) {
      const saved = leaves.filter(([key]) => SAVE_KEY.test(key)).map(([, path]) => path);
      for (const path of [...saved, ...(child?.files ?? [])]) this.spoiled.add(normalPath(path));
      if (entry.stored) this.spoiled.add(entry.stored.handle);
    }
    const source = { step: entry.step, source: entry.tool };
    // A sub-agent's files are listed by code, whatever its answer is worth.
    for (const key of namesOf(child?.files.join('\n') ?? '')) this.wanted.giveKey(key, source);
    if (kept === undefined) return undefined;
    const values = leaves.map(([, value]) => value);
    const { keys, ...evidence } = entry.ok ? separate(leaves, kept) : { text: kept, echoes: values, keys: [] };
    for (const key of keys) this.wanted.giveKey(key, source);
    return { ...evidence, echoes: [...evidence.echoes, ...this.mentioned([...values, kept])] };
  }

  /** The part of a result that rests on nothing untraced. */
  private computed(entry: ToolEntry, leaves: Leaf[], text: string | SubAgent): { kept?: string; complete: boolean } {
    if (NEVER_EVIDENCE.has(entry.tool) || leaves.some(([, value]) => this.spoiled.has(normalPath(value)))) {
      return { complete: false };
    }
    const basis = entry.ok ? this.bases.get(entry.callId) : undefined;
    const traces = (operands: Operand[]): boolean => {
      const missing = operands.filter((operand) => !sourceOf(operand.options));
      for (const operand of missing.slice(0, 5)) this.untraced.add(operand.text);
      return missing.length === 0;
    };
    // A sub-agent believes its task, so its answer is a calculation on what it was told.
    if (typeof text !== 'string') {
      return text.trusted && traces(basis?.told ?? []) ? { kept: text.answer, complete: true } : { complete: false };
    }
    if (basis && !traces(basis.operands)) return { complete: false };
    const columns = basis?.columns.filter(({ operands }) => !traces(operands)).map(({ column }) => column) ?? [];
    return columns.length > 0
      ? { kept: withoutColumns(text, columns), complete: false }
      : { kept: text, complete: true };
  }

  /** What the model wrote to the files that these texts name. */
  private mentioned(texts: readonly string[]): string[] {
    if (this.written.size === 0) return [];
    const names = new Set<string>();
    for (const text of texts) {
      if (text.length < 300) names.add(baseName(text));
      for (const match of text.matchAll(/\.[a-z]\w{0,7}\b/gi)) {
        const end = match.index + match[0].length;
        for (const length of this.nameLengths) {
          const name = text.slice(Math.max(0, end - length), end);
          if (this.written.has(name)) names.add(name);
        }
      }
    }
    return [...names].flatMap((name) => this.written.get(name) ?? []);
  }
}

interface SubAgent {
  answer: string;
  trusted: boolean;
  files: string[];
}

export function subAgentOf(text: string): SubAgent | undefined {
  if (!text.startsWith('{') || !/"agent":/.test(text) || !/"verified":/.test(text)) return undefined;
  try {
    const result: unknown = JSON.parse(text);
    if (!isRecord(result) || typeof result.agent !== 'string' || typeof result.answer !== 'string') return undefined;
    const files = Array.isArray(result.files) ? result.files.map(String) : [];
    const answer = result.output === undefined ? result.answer : `${result.answer}\n${JSON.stringify(result.output)}`;
    // Another check may verify a run whose figures nothing traced. Its files stand, and its answer does not.
    const trusted = result.verified === true || result.grounded === true;
    return { answer: result.grounded === false ? '' : answer, trusted, files };
  } catch {
    return undefined;
  }
}
