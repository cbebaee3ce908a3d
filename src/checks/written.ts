// What a run did and wrote, as its transcript and its output folder show it.
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { baseName, FILE_EXTENSION, namesFile } from '../core/grounding/file-claims.js';
import { leavesOf, subAgentOf, writtenBy } from '../core/grounding/provenance.js';
import { HANDLE_PATTERN, type ToolCall, type ToolEntry } from '../core/transcript.js';
import { decodeText } from '../tools/decode.js';
import { loadResult } from '../tools/results.js';
import type { VerifyInput } from './input.js';

/** Files are parsed in one piece, so a larger one would hold up the worker. */
export const MAX_CHECKED_BYTES = 4 * 1024 * 1024;

export interface WrittenFile {
  bytes: number;
  /** Undefined when the file is over MAX_CHECKED_BYTES. */
  text(): Promise<string | undefined>;
}

export async function* callsOf(input: VerifyInput): AsyncIterable<{ call?: ToolCall; entry: ToolEntry }> {
  const calls = new Map<string, ToolCall>();
  for await (const entry of input.entries()) {
    input.signal.throwIfAborted();
    if (entry.role === 'assistant') for (const call of entry.calls) calls.set(call.id, call);
    if (entry.role !== 'tool') continue;
    yield { call: calls.get(entry.callId), entry };
    calls.delete(entry.callId);
  }
}

export async function wholeText(input: VerifyInput, entry: ToolEntry): Promise<string> {
  if (!entry.stored) return entry.text;
  const text = await loadResult(input.blobs, entry.stored.handle);
  if (text !== undefined) return text;
  throw new Error(`The stored result ${entry.stored.handle} is missing. Do all workers share one result store?`);
}

export class Written {
  /** The names in the output folder. */
  outputs: string[] = [];
  /** Tools that were tried, and whether any call succeeded. */
  readonly tools = new Map<string, boolean>();
  /** Files that the model filled with its own text, and whether it wrote all of each. */
  readonly authored = new Map<string, boolean>();
  /** Files whose writing failed or was rejected every time. */
  private readonly refused = new Set<string>();
  /** Files that other successful calls took or gave as a path. */
  private readonly handled = new Set<string>();
  /** Files that a successful call reports, or was told to save. */
  private readonly produced = new Set<string>();

  private constructor(private readonly input: VerifyInput) {}

  static async read(input: VerifyInput): Promise<Written> {
    const written = new Written(input);
    await input.output.pull();
    written.outputs = await input.output.list();
    for await (const { call, entry } of callsOf(input)) written.note(call, entry);
    return written;
  }

  private note(call: ToolCall | undefined, entry: ToolEntry): void {
    this.tools.set(entry.tool, entry.ok || (this.tools.get(entry.tool) ?? false));
    const write = call && writtenBy(call);
    if (write && !entry.ok) {
      if (!this.authored.has(write.path)) this.refused.add(write.path);
    } else if (write) {
      this.refused.delete(write.path);
      const copied = write.texts.every((text) => HANDLE_PATTERN.test(text));
      this.authored.set(write.path, !copied && (write.whole || (this.authored.get(write.path) ?? false)));
      if (copied) this.produced.add(write.path);
    } else if (entry.ok) {
      for (const [key, value] of leavesOf(call?.arguments ?? {})) {
        if (!FILE_EXTENSION.test(value) || !/path|file|name|save|out|dest|input|target/i.test(key)) continue;
        (/save|out|dest|target/i.test(key) ? this.produced : this.handled).add(value);
      }
    }
  }

  /** A name in the output folder, or a project file that this run wrote. */
  async file(name: string): Promise<WrittenFile | undefined> {
    const inOutput = name.replace(/^(?:\.\/)?(?:output\/)?/, '');
    const isOutput = this.outputs.includes(inOutput);
    if (!isOutput && !this.authored.has(inOutput) && !this.produced.has(inOutput)) return undefined;
    const path = isOutput ? resolve(this.input.output.dir, inOutput) : resolve(this.input.root, name);
    const info = await stat(path).catch(() => undefined);
    if (!info?.isFile()) return undefined;
    const read = async (): Promise<Uint8Array | undefined> =>
      isOutput ? this.input.output.read(inOutput) : readFile(path);
    // What the model wrote is UTF-8. Only a command's or a tool's file can be in another encoding.
    const encoding = this.authored.get(inOutput) ? 'utf-8' : undefined;
    return {
      bytes: info.size,
      async text() {
        const bytes = info.size > MAX_CHECKED_BYTES ? undefined : await read();
        return bytes && (await decodeText(bytes, encoding)).text;
      },
    };
  }

  /** The files whose words are the model's, and so may hold claims. */
  reports(): string[] {
    const isReport = (name: string): boolean =>
      /\.(?:md|markdown|txt)$/i.test(name) || (/\.(?:[ct]sv|json|html?)$/i.test(name) && this.outputs.includes(name));
    return [...this.authored].filter(([name, whole]) => whole && isReport(name)).map(([name]) => name);
  }

  /** Those of the `claimed` names that nothing shows to exist. */
  async missing(claimed: readonly string[]): Promise<string[]> {
    const among = (paths: Iterable<string>, name: string): boolean => [...paths].some((path) => namesFile(name, path));
    const unwritten = claimed.filter(
      (name) => !among([...this.outputs, ...this.authored.keys(), ...this.produced], name),
    );
    const refused = unwritten.filter((name) => among(this.refused, name));
    const unseen = new Set(unwritten.filter((name) => !refused.includes(name) && !among(this.handled, name)));
    if (unseen.size === 0) return refused;
    // A user's tool or a sub-agent may write a file elsewhere and say so.
    for await (const { call, entry } of callsOf(this.input)) {
      if (!entry.ok || /history|plan|recall|read_result/.test(entry.tool)) continue;
      const whole = await wholeText(this.input, entry);
      const child = subAgentOf(whole);
      const text = child ? child.files.join('\n') : whole;
      const asked = child ? '' : JSON.stringify(call?.arguments ?? {});
      for (const name of unseen) {
        if (text.includes(baseName(name)) && !asked.includes(baseName(name))) unseen.delete(name);
      }
    }
    return [...refused, ...unseen];
  }
}
