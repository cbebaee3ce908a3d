import type { Json, JsonObject } from './json.js';

/** A tool as the model is offered it. */
export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonObject;
}

export interface ToolCall {
  /** Never empty, and unique in the transcript. */
  id: string;
  name: string;
  arguments: JsonObject;
  /** The provider's own fields on this call. They go back only to the entry's `origin`. */
  opaque?: Json;
}

/** `brief` and `person` are a person's words. The others are Errand's or a model's, and are never evidence. */
export type UserKind = 'brief' | 'person' | 'memory' | 'notice' | 'summary';

export interface UserEntry {
  role: 'user';
  kind: UserKind;
  step: number;
  text: string;
}

export interface AssistantEntry {
  role: 'assistant';
  step: number;
  text: string;
  calls: ToolCall[];
  /** Names the provider that the opaque fields belong to; holds no credential. */
  origin?: string;
  opaque?: Json;
}

/** A result that is stored whole outside history. */
export interface StoredResult {
  handle: string;
  bytes: number;
  sha256: string;
}

export interface ToolEntry {
  role: 'tool';
  step: number;
  callId: string;
  tool: string;
  ok: boolean;
  /** What the model sees: a string result as it is, any other as JSON, a preview when `stored` is set. */
  text: string;
  stored?: StoredResult;
}

export type Entry = UserEntry | AssistantEntry | ToolEntry;

export const HANDLE_PATTERN = /^result:[0-9a-f]{24}$/;

/** Empty for a chat that began with a person's message. */
export function briefOf([first]: readonly Entry[]): string {
  return first?.role === 'user' && first.kind === 'brief' ? first.text : '';
}
