import { EXIT } from './exit.js';

/** npm and the terminal each pass on the same Ctrl-C. */
const ECHO_MS = 300;

/** A command's leave to stop. Until it is first listened to, a signal ends the process as usual. */
export class Interruption {
  private readonly stopping = new AbortController();
  private listening = false;

  /** Aborts on Ctrl-C, SIGTERM or `raise`. After that, one more Ctrl-C ends the process. */
  get signal(): AbortSignal {
    if (!this.listening) {
      this.listening = true;
      let heardAt = 0;
      for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
        process.on(name, () => {
          if (this.stopping.signal.aborted && Date.now() - heardAt > ECHO_MS) process.exit(EXIT.interrupted);
          heardAt = Date.now();
          this.raise();
        });
      }
    }
    return this.stopping.signal;
  }

  raise(): void {
    this.stopping.abort();
  }

  wait(): Promise<void> {
    const { signal } = this;
    return new Promise((done) => (signal.aborted ? done() : signal.addEventListener('abort', () => done())));
  }
}
