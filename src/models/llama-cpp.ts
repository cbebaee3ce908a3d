// Two habits of llama.cpp's server that no error reveals.
import type { IncomingHttpHeaders } from 'node:http';
import type { Endpoint } from './endpoint.js';
import { fieldsOf } from './loose-json.js';
import type { Transport } from './transport.js';

const PROPS_TIMEOUT_MS = 2000;

/** It closes the connection after a stream, though it promises to keep it, so the next call would meet a reset. */
export function isLlamaCpp(headers: IncomingHttpHeaders): boolean {
  return headers.server === 'llama.cpp';
}

/**
 * When the model's chat template has no place for tools it leaves them out, and the model answers blind. When it has
 * none for calls it may pass them on as text, which then explains an `unreadable` reply.
 */
export async function dropsTools(
  transport: Transport,
  endpoint: Endpoint,
  signal: AbortSignal,
  unreadable: boolean,
): Promise<boolean> {
  let drops = false;
  await transport({
    path: `${endpoint.baseUrl.replace(/\/v1$/, '')}/props`,
    signal,
    timeoutMs: PROPS_TIMEOUT_MS,
    maxTimeMs: PROPS_TIMEOUT_MS,
    maxValueBytes: 1024 * 1024,
    onValue(props): 'done' {
      const caps = fieldsOf(fieldsOf(props).chat_template_caps);
      drops = caps.supports_tools === false || (unreadable && caps.supports_tool_calls === false);
      return 'done';
    },
  });
  return drops;
}
