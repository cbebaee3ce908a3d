// The one place where anything that went wrong with a provider gets its kind and its advice.
import type { IncomingHttpHeaders } from 'node:http';
import { formatDuration } from '../core/duration.js';
import type { FaultKind, ModelFault } from '../core/model.js';
import type { Redactor } from '../core/secrets.js';
import { messageOf, oneLine } from '../core/text.js';
import type { Endpoint } from './endpoint.js';
import { type Fields, fieldsOf, itemsOf, textOf } from './loose-json.js';

export type Failure =
  /** An error from the provider. Inside a stream or a successful reply, `status` is 200. */
  | { kind: 'reply'; status: number; headers?: IncomingHttpHeaders; body: unknown }
  | { kind: 'connection'; error: unknown }
  | { kind: 'stalled' | 'overtime'; ms: number }
  | { kind: 'garbled'; text: string }
  | { kind: 'cut' };

/** A `mistake` is the model's own, reported by the provider as an error. */
export type Classified = ModelFault | (Omit<ModelFault, 'kind'> & { kind: 'mistake' });

interface Evidence {
  status: number;
  /** The error's codes and words. */
  text: string;
  retryAfterMs?: number;
}

const MISTAKE =
  /tool_use_failed|(output_parse|json_validate)_failed|malformed_function_call|error parsing tool call|failed to parse (input at pos|tool call)|failed to generate tool.calls?|does not match the expected .{0,30}format/i;
const OVERFLOW =
  /context.?(length|window|size|limit).{0,40}(exceed|is \d|is only|of only)|(exceed|longer than|greater than|larger than).{0,60}(context|max(imum)?.(model|prompt|input|sequence).(len|tokens)|maximum number of tokens|model token limit)|maximum (context|prompt) length|(prompt|input|messages|request|conversation)( is| are| was)? too (long|large)|too.many.(prompt.|input.)?tokens|reduce the length of the messages|range of input length|(input|prompt) (length|tokens?).{0,40}exceed|prompt exceeds|`inputs` tokens \+|prompt.{0,20}超长/i;
const SPENT =
  /insufficient.(quota|balance|credits|funds)|credit balance|billing.(hard.limit|not.active)|spending limit|all available credits|exceeded_current_quota|usage_limit_reached|arrearage|余额不足/i;
const BAD_KEY =
  /(invalid|incorrect|wrong|missing|valid).{0,12}(api.?key|token\b)|api.?key.{0,12}(not valid|invalid|expired)|authenticat|unauthorized/i;
const NO_MODEL =
  /model.{0,80}(not.found|not exist)|(unknown|invalid|no such).model|not a valid model|DeploymentNotFound/i;
const NO_TOOLS =
  /--jinja|--enable-auto-tool-choice|not support (tools|function|tool)|support tool use|(tools?|tool.calling|function.calling) (is |are )?not supported/i;
const UNSUPPORTED =
  /not supported|does not support|unsupported (param|content)|jinja|chat template|requires more system memory/i;

/** Errors inside a 200 often have a name and no status. */
const STATUS_BY_NAME: [RegExp, number][] = [
  [/rate.?limit|too.many.requests|resource.exhausted/i, 429],
  [/server.error|overloaded|unavailable|timeout|timed out/i, 500],
  [/authentication|permission|invalid.api.key|unauthorized/i, 401],
  [/invalid[_-]|bad.?request|not_found|unsupported_|_policy|content_filter|context_length/i, 400],
];

/** `redactor` sees the provider's words before they are shortened, so that no part of a key is left. */
export function classify(failure: Failure, endpoint: Endpoint, redactor: Redactor): Classified {
  const { host } = endpoint;
  const quote = (text: string): string => oneLine(redactor.text(text), 600);
  switch (failure.kind) {
    case 'stalled':
      return transient(
        `${host} sent no output for ${formatDuration(failure.ms)}. If it is slow, raise the model's timeout.`,
      );
    case 'overtime':
      return transient(
        `${host} did not finish within ${formatDuration(failure.ms)}. If it is slow, raise the model's maxTime.`,
      );
    case 'cut':
      return transient(`${host} ended its reply before it was complete.`);
    case 'garbled':
      return transient(
        `${host} sent something that is not a model's reply: "${quote(withoutMarkup(failure.text))}". If this goes on, check baseUrl and api.`,
      );
    case 'connection': {
      const cause = (failure.error as Error | undefined)?.cause ?? failure.error;
      const code = textOf(fieldsOf(cause).code);
      const words = `The connection to ${host} failed: ${quote(messageOf(cause) || code)}.`;
      if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY|WRONG_VERSION_NUMBER/.test(code) || /wrong version number/.test(words)) {
        return {
          kind: 'permanent',
          message: `${words} Check baseUrl; for a private authority, set NODE_EXTRA_CA_CERTS.`,
        };
      }
      return transient(`${words} If this goes on, check baseUrl and that the server is running.`);
    }
    case 'reply': {
      const error = errorOf(failure.body);
      const words = wordsOf(error);
      const text = [error.code, error.type, error.status, words].filter(Boolean).join(' ').slice(0, 4000);
      const status = failure.status >= 300 ? failure.status : statusWithin(error, text);
      const retryAfterMs = retryAfter(failure.headers ?? {}, error, text);
      const [kind, advice] = judge({ status, text, retryAfterMs }, endpoint);
      if (kind === 'mistake') return { kind, message: quote(words) };
      const lead = failure.status >= 300 ? `${host} answered ${status}` : `${host} reported an error`;
      const message = `${lead}${words ? `: ${quote(words).replace(/\.$/, '')}` : ''}. ${advice}`.trim();
      return { kind, message, status, ...(retryAfterMs === undefined ? {} : { retryAfterMs }) };
    }
  }
}

function transient(message: string): ModelFault {
  return { kind: 'transient', message };
}

function judge({ status, text, retryAfterMs }: Evidence, endpoint: Endpoint): [FaultKind | 'mistake', string] {
  const tooLong: [FaultKind, string] = ['overflow', "Lower the agent's context.tokens, or use a larger model."];
  const { keyEnv } = endpoint;
  const badKey = keyEnv ? `Check the key in ${keyEnv}.` : "No key was sent: set the model's apiKeyEnv.";
  if (status < 400) return ['permanent', 'Redirects are not followed: set baseUrl to the final address.'];
  if (MISTAKE.test(text)) return ['mistake', ''];
  // Gemini and Qwen word a limit per minute as OpenAI words a spent quota.
  const perMinute = /allocated quota|token-limit|per.?minute/i.test(text);
  const spent = SPENT.test(text) || (/exceeded your current quota.*openai/i.test(text) && retryAfterMs === undefined);
  if (status === 402 || (spent && !perMinute)) return ['permanent', 'Add credit to the account, or use another model.'];
  // A request above the whole allowance of a minute never passes, however long it waits.
  if (status === 413 || (status === 429 && /request too large/i.test(text))) return tooLong;
  if (status === 429) return ['rate_limit', ''];
  if (status === 401) return ['permanent', badKey];
  if (OVERFLOW.test(text)) return tooLong;
  if (NO_TOOLS.test(text)) return ['permanent', "Turn on the server's tool calling, or set api: json for this model."];
  const passing =
    status >= 500 ? status !== 501 && !UNSUPPORTED.test(text) : [408, 409, 424, 425, 498, 499].includes(status);
  if (passing) return ['transient', ''];
  if (NO_MODEL.test(text)) return ['permanent', "Check the model's name, and that this account may use it."];
  if (status === 403 || BAD_KEY.test(text)) return ['permanent', badKey];
  if (status === 404 || status === 405)
    return ['permanent', "Check the model's name, baseUrl (most end in /v1) and api."];
  return ['permanent', "Check the model's settings."];
}

function errorOf(body: unknown): Fields {
  if (typeof body === 'string') return { message: withoutMarkup(body) };
  const outer = fieldsOf(Array.isArray(body) ? body[0] : body);
  const inner = outer.error ?? itemsOf(outer.errors)[0];
  if (typeof inner !== 'string') return { ...outer, ...fieldsOf(inner) };
  return { ...outer, message: [inner, textOf(outer.message)].filter(Boolean).join(': ') };
}

function wordsOf(error: Fields): string {
  // OpenRouter keeps the words of the provider behind it in `metadata.raw`.
  return [error.message ?? error.detail ?? error.code, fieldsOf(error.metadata).raw]
    .filter(Boolean)
    .map((part) => (typeof part === 'string' ? part : JSON.stringify(part)))
    .join(': ');
}

function withoutMarkup(page: string): string {
  if (!page.trimStart().startsWith('<')) return page;
  return [...page.slice(0, 20_000).matchAll(/<(?:title|h1)\b[^<>]*>([^<]*)/gi)].map((match) => match[1]).join(' ');
}

function statusWithin(error: Fields, text: string): number {
  const stated = [error.status_code, error.http_status_code, error.code, error.status].map(Number);
  return (
    stated.find((code) => code >= 400 && code < 600) ?? STATUS_BY_NAME.find(([name]) => name.test(text))?.[1] ?? 500
  );
}

/** The longest of the waits that the reply asks for. */
function retryAfter(headers: IncomingHttpHeaders, error: Fields, text: string): number | undefined {
  const header = headers['retry-after'] ?? '';
  const [, amount, unit] = /(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s)(?:econds?)?\b/i.exec(text) ?? [];
  const waits = [
    /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now(),
    Number.parseFloat(textOf(headers['retry-after-ms'])),
    Number(amount) * (unit === 'ms' ? 1 : 1000),
    ...itemsOf(error.details).map((detail) => Number.parseFloat(textOf(detail.retryDelay)) * 1000),
  ].filter(Number.isFinite);
  return waits.length > 0 ? Math.ceil(Math.max(0, ...waits)) : undefined;
}
