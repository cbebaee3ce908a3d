// Each of these tells the run that nothing happened. They are recognised by name, so that a tool may bring its own
// copy of this package.

/** Goes to the model, so that it can correct itself. */
export class ToolError extends Error {
  override readonly name = 'ToolError';

  constructor(what: string, help: { cause?: string; next?: string } = {}) {
    super(
      [what, help.cause && `Likely cause: ${help.cause}`, help.next && `Try: ${help.next}`].filter(Boolean).join('\n'),
    );
  }
}

/** A passing fault: the call is tried again after 1, 2 and 4 s. */
export class RetryableError extends Error {
  override readonly name = 'RetryableError';
}

/** Ends the run as `tool_error`. */
export class FatalError extends Error {
  override readonly name = 'FatalError';
}
