import type { RunEvent } from '../core/trace.js';
import { indented, showCalls, showEvent, stepHeading } from './show/event.js';
import { GUTTER, safe } from './terminal.js';

/** Tokens come by a quicker road than events, so they wait this long for the step before them to be shown. */
const TOKEN_DELAY_MS = 60;

/** Live progress on stderr: a run's events, and the model's words as they arrive. */
export class Progress {
  private lastText = '';
  private lastStep = 0;
  private streamed?: { step: number; text: string };
  private midLine = false;
  private held?: string[];

  token(step: number, text: string): void {
    setTimeout(() => {
      if (step <= this.lastStep) return;
      if (this.streamed?.step !== step) {
        if (!text.trim()) return;
        this.line(stepHeading(step));
        this.streamed = { step, text: '' };
      }
      this.streamed.text += text;
      this.words(text);
    }, TOKEN_DELAY_MS);
  }

  event(event: RunEvent, depth: number): void {
    let lines = showEvent(event, 'brief');
    if (depth === 0 && event.type === 'model') {
      const shown = this.streamed?.step === event.step ? this.streamed.text.trimStart() : undefined;
      if (shown && event.outcome === 'reply' && event.text.trimStart().startsWith(shown.trimEnd())) {
        this.words(event.text.trimStart().slice(shown.length));
        lines = showCalls(event, 'brief');
      }
      this.lastStep = event.step;
      this.lastText = event.text;
    }
    if (depth === 0 && (event.type === 'model' || event.type === 'fault')) this.streamed = undefined;
    if (lines.length > 0) this.line(indented(lines, depth));
  }

  /** Whether printing this answer to stdout would put it on the same screen twice. */
  hasShown(answer: string): boolean {
    return Boolean(process.stdout.isTTY && process.stderr.isTTY) && this.lastText.trim() === answer.trim();
  }

  line(text: string): void {
    this.endLine();
    this.write(`${text}\n`);
  }

  /** Keeps progress back while a prompt has the terminal. */
  async hold<Value>(prompt: () => Promise<Value>): Promise<Value> {
    this.endLine();
    const held: string[] = [];
    this.held = held;
    try {
      return await prompt();
    } finally {
      this.held = undefined;
      this.write(held.join(''));
    }
  }

  endLine(): void {
    if (this.midLine) this.write('\n');
    this.midLine = false;
  }

  close(): void {
    this.lastStep = Number.POSITIVE_INFINITY;
    this.endLine();
  }

  private words(text: string): void {
    for (const piece of safe(text).match(/[^\n]*\n|[^\n]+/g) ?? []) {
      this.write(this.midLine ? piece : GUTTER + piece);
      this.midLine = !piece.endsWith('\n');
    }
  }

  private write(text: string): void {
    if (this.held) this.held.push(text);
    else process.stderr.write(text);
  }
}
