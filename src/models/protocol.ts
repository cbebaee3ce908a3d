import type { JsonObject } from '../core/json.js';
import type { ModelRequest } from '../core/model.js';
import type { Draft } from './draft.js';
import type { Progress } from './transport.js';

/** Gathers one reply, from the events of a stream or from a whole body. */
export interface Reader {
  take(value: unknown, streamed: boolean): Progress;
  /** About how many characters have been gathered. */
  size(): number;
  /** Whether the reply said that it had ended. */
  ended(): boolean;
  draft(): Draft;
}

export interface Protocol {
  path: string;
  body(request: ModelRequest): Buffer;
  reader(request: ModelRequest, onText: (delta: string) => void): Reader;
}

/** Fields of a request. Those that are undefined are not sent. */
export type Wire = Record<string, JsonObject[string] | undefined>;
