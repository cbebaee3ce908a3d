import type { Project } from '../project/project.js';
import type { ErrandClient } from '../starter.js';
import type { Encryption } from '../temporal/encryption.js';
import type { Runs } from './runs.js';
import type { Tokens } from './tokens.js';

/** What the routes work with. */
export interface ServerContext {
  project: Project;
  client: ErrandClient;
  runs: Runs;
  tokens: Tokens;
  encryption?: Encryption;
  temporalUi?: string;
  /** Aborts when the server closes. */
  closing: AbortSignal;
  onError(error: unknown): void;
}
