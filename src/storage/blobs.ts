/** Large results and archives. Keys are `/`-separated and made by Errand, never by a model. */
export interface BlobStore {
  /** Atomic, and durable once it resolves. */
  put(key: string, bytes: Uint8Array): Promise<void>;
  get(key: string): Promise<Buffer | undefined>;
}

/** What one run wrote. Names are `/`-separated and relative to the folder. */
export interface OutputFolder {
  /** The folder on this machine. It may not exist yet; whoever writes first makes it. */
  readonly dir: string;
  /** Brings `dir` up to date with what other workers wrote. */
  pull(): Promise<void>;
  /** Shares what changed in `dir` with other workers. */
  push(): Promise<void>;
  list(): Promise<string[]>;
  /** Undefined for a name that is not a regular file inside the folder. */
  read(name: string): Promise<Buffer | undefined>;
}
