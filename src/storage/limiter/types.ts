export interface Limits {
  requestsPerMinute?: number;
  tokensPerMinute?: number;
  concurrency?: number;
}

export type Priority = 'batch' | 'interactive';

export interface LimitRequest {
  /** `model:NAME` or `tool:NAME`. */
  key: string;
  limits: Limits;
  /** An estimate, which `leave` corrects. */
  tokens: number;
  priority: Priority;
  /** The longest that the call can take. Its place is given up then, even with no `leave`. */
  holdMs: number;
  /** From the last `wait`; it keeps the caller's place in the line. */
  ticket?: string;
}

export interface CallOutcome {
  tokens?: number;
  /** The provider refused the call for its rate. */
  throttled?: boolean;
  retryAfterMs?: number;
}

export type Admission =
  { kind: 'go'; leave(outcome: CallOutcome): void } | { kind: 'wait'; ms: number; ticket: string };

export interface Limiter {
  /**
   * Never rejects. A caller whose turn is near is held until then (3 s at the very most), since a durable timer is too coarse
   * to space calls evenly.
   */
  enter(request: LimitRequest): Promise<Admission>;
}
