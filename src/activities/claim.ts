import type { Context } from '@temporalio/activity';
import { CLAIM } from '../core/records.js';

/**
 * A write's heartbeats. Its claim goes straight to the server, which refuses it once the attempt has timed out, so a
 * worker that froze before its claim can never act after the call was given to another.
 */
export class Claim {
  private held = false;
  /** The beats before the claim go one at a time: one that landed after it would erase it. */
  private sent: Promise<void> = Promise.resolve();
  private taking = false;

  constructor(private readonly context: Context) {}

  readonly beat = (): void => {
    if (this.held) this.context.heartbeat(CLAIM);
    else if (!this.taking) this.send().catch(() => undefined);
  };

  /** Rejects when the tool must not start, which it also does after any beat that failed. */
  async take(): Promise<void> {
    this.taking = true;
    await this.send(CLAIM);
    this.held = true;
  }

  private send(details?: string): Promise<void> {
    const { client, info } = this.context;
    this.sent = this.sent.then(() => client.activity.heartbeat(info.taskToken, details));
    return this.sent;
  }
}
