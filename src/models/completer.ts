// One model call from end to end. Loaded at first use, since it brings in the openai package.
import { MAX_REPLY_BYTES, type ModelOutcome, type ModelRequest } from '../core/model.js';
import { createRedactor } from '../core/secrets.js';
import { clip } from '../core/text.js';
import { chatProtocol } from './chat.js';
import type { ModelConfig } from './config.js';
import { dialectOf } from './dialect.js';
import { type Judgement, judgeDraft, TOO_LARGE } from './draft.js';
import type { Endpoint } from './endpoint.js';
import { classify } from './faults.js';
import { jsonProtocol } from './json-actions.js';
import { dropsTools, isLlamaCpp } from './llama-cpp.js';
import type { Pricing } from './prices.js';
import { responsesProtocol } from './responses.js';
import { createTransport, type Ending, type Progress } from './transport.js';
import { readUsage } from './usage.js';

export interface CompleteOptions {
  signal: AbortSignal;
  /** Gets the reply's text as it arrives, before the reply is judged or redacted. */
  onText?: (delta: string) => void;
}

export type Completer = (request: ModelRequest, options: CompleteOptions) => Promise<ModelOutcome>;

const PROTOCOLS = { chat: chatProtocol, responses: responsesProtocol, json: jsonProtocol };
/** A reply is larger on the wire than once it is read: it is escaped, and its reasoning may come twice. */
const MAX_GATHERED = 2 * MAX_REPLY_BYTES;
const MAX_ON_THE_WIRE = 6 * MAX_REPLY_BYTES;
const BYTES_PER_TOKEN = 4;

export async function createCompleter(config: ModelConfig, endpoint: Endpoint, pricing: Pricing): Promise<Completer> {
  const dialect = dialectOf(config, endpoint);
  const protocol = PROTOCOLS[dialect.api](config, dialect);
  const transport = await createTransport(endpoint);
  const redactor = createRedactor(endpoint.secrets);

  /** Only a reply that holds a key is rewritten: encrypted reasoning can look like one by chance, and must stay whole. */
  function withoutKeys<Value>(value: Value): Value {
    const json = endpoint.secrets.length > 0 ? JSON.stringify(value) : '';
    return endpoint.secrets.some((secret) => json.includes(secret)) ? redactor.json(value) : value;
  }

  return async (request, { signal, onText = () => {} }) => {
    const body = protocol.body(request);
    const reader = protocol.reader(request, onText);
    let whole: unknown;
    let llamaCpp = false;
    const ending = await transport({
      path: protocol.path,
      body,
      signal,
      timeoutMs: dialect.timeoutMs,
      maxTimeMs: config.maxTime,
      // The Responses protocol repeats the instructions and tools in its reply.
      maxValueBytes: MAX_ON_THE_WIRE + (dialect.api === 'responses' ? body.length : 0),
      onHeaders(headers): void {
        llamaCpp = isLlamaCpp(headers);
      },
      onValue(value, streamed): Progress {
        if (!streamed) whole = value;
        const progress = reader.take(value, streamed);
        return reader.size() > MAX_GATHERED ? 'oversize' : progress;
      },
    });
    const draft = withoutKeys(reader.draft());
    let judgement = brokenOff(ending, reader.size(), reader.ended(), whole) ?? judgeDraft(draft, request, dialect);
    if (judgement.kind === 'failed') {
      const fault = classify(judgement.failure, endpoint, redactor);
      if (fault.kind !== 'mistake') return { kind: 'fault', fault };
      judgement = { kind: 'mistake', message: `The provider rejected your reply, so no tool ran: ${fault.message}` };
    }
    const offered = dialect.api !== 'json' && request.tools.length > 0;
    if (
      llamaCpp &&
      offered &&
      draft.calls.length === 0 &&
      (await dropsTools(transport, endpoint, signal, judgement.kind === 'mistake'))
    ) {
      const message = `${endpoint.host} cannot give this model tools: its chat template has no place for them, or for their calls. Set api: json for this model, or ERRAND_MODEL_API=json.`;
      return { kind: 'fault', fault: { kind: 'permanent', message } };
    }
    const model = clip(draft.model, 200) || config.model;
    const { tokens, billed } = readUsage(draft.usage ?? {}, {
      input: Math.ceil(body.length / BYTES_PER_TOKEN),
      output: Math.ceil((ending.kind === 'oversize' ? MAX_GATHERED : reader.size()) / BYTES_PER_TOKEN),
    });
    const usage = { ...tokens, costUsd: await pricing.cost(billed, model) };
    if (judgement.kind === 'reply') return { ...judgement, usage, model };
    return { kind: judgement.kind, message: clip(judgement.message, 2000), usage, model };
  };
}

/** What became of a reply that did not arrive whole. */
function brokenOff(ending: Ending, size: number, ended: boolean, whole: unknown): Judgement | undefined {
  if (ending.kind === 'failed') return ending;
  if (ending.kind === 'oversize') return TOO_LARGE;
  if (ended) return undefined;
  if (whole !== undefined) return { kind: 'failed', failure: { kind: 'garbled', text: JSON.stringify(whole) } };
  // `[DONE]` is an end too, if anything came before it.
  return ending.kind === 'done' && size > 0 ? undefined : { kind: 'failed', failure: { kind: 'cut' } };
}
