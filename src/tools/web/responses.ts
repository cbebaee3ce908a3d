// What a response means for the run: a result, a failure that changed nothing, or an unknown outcome.
import { STATUS_CODES } from 'node:http';
import { messageOf, oneLine } from '../../core/text.js';
import { RetryableError, ToolError } from '../errors.js';
import { type Content, contentOf } from './content.js';
import type { Incoming } from './exchange.js';

/** The three retries are over after this long. */
const RETRY_SECONDS = 7;

const LOGIN = { cause: 'a credential is missing or lacks the right.', next: 'tell the user; do not guess one.' };
const HELP: Record<number, { cause: string; next: string }> = {
  401: LOGIN,
  403: LOGIN,
  404: { cause: 'the path or id is wrong, or the page is gone.', next: 'check the URL.' },
};

export function bytesOf({ body }: Incoming): Uint8Array {
  if (body instanceof Error) throw body;
  return body;
}

export async function readContent(response: Incoming, signal: AbortSignal): Promise<Content> {
  return contentOf(bytesOf(response), response.headers['content-type'], signal);
}

/** For when the status alone settles the outcome, so an unreadable body must not turn it into a failure. */
export function readContentOrNote(response: Incoming, signal: AbortSignal): Promise<Content | { note: string }> {
  return readContent(response, signal).catch((error: unknown) => ({
    note: `The request was answered, so do not repeat it. Its body could not be read: ${messageOf(error).split('\n')[0]}`,
  }));
}

export async function requireSuccess(response: Incoming, write: boolean, signal: AbortSignal): Promise<void> {
  const { status, url, headers } = response;
  if (status < 400) return;
  const content = await readContentOrNote(response, signal);
  const detail = oneLine(
    'json' in content ? JSON.stringify(content.json) : 'text' in content ? content.text : '',
    1000,
  );
  const what = `${url.href} answered ${status} ${STATUS_CODES[status] ?? ''}${detail ? `: ${detail}` : '.'}`;
  // A server may fail after doing the work, and a gateway may give up on a server that goes on.
  if (write && status >= 500) throw new Error(what);
  if (status < 500 && status !== 408 && status !== 429) throw new ToolError(what, HELP[status]);
  const retryAfter = headers['retry-after'] ?? '0';
  const seconds = Math.ceil(
    /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000,
  );
  if (seconds > RETRY_SECONDS)
    throw new ToolError(what, { next: `wait ${seconds} s, as the server asks, or tell the user.` });
  throw new RetryableError(what);
}
