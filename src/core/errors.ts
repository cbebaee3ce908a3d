/** The user's command, files or settings are wrong. The command line exits 2 with the message. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

/** What a client asked of a run cannot be done; `code` lets each face choose its own status. */
export class RunError extends Error {
  override readonly name = 'RunError';

  constructor(
    readonly code: 'not_found' | 'closed' | 'conflict' | 'invalid' | 'no_worker',
    message: string,
  ) {
    super(message);
  }
}
