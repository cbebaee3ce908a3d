// The protocol for models with no function calling: tools are described in the prompt, and calls are read from text.
import { isRecord } from '../core/json.js';
import type { ToolSpec } from '../core/transcript.js';
import { encodeBody, part, toJson } from './body.js';
import { chatSettings } from './chat.js';
import { chatReader } from './chat-reader.js';
import type { ModelConfig } from './config.js';
import { type Turn, turnsOf } from './conversation.js';
import type { Dialect } from './dialect.js';
import { type Draft, withoutThinking } from './draft.js';
import { type Fields, fieldsOf, parseJson } from './loose-json.js';
import type { Protocol, Reader } from './protocol.js';
import { ACTION_FORM, toolGuide } from './tool-guide.js';

const ACTION_KEY = /(?<!\w)["']?action["']?\s*:/;
/** Models that know this format from elsewhere end with one of these. */
const FINAL_ACTION = /^(final[_ ]?answer|answer|final|finish|respond|done)$/i;
/** Without this after each step's results, small models call tools for ever or copy the wrapper. */
const NEXT =
  'That was the result. If the task needs another tool, reply with only that action as JSON. If not, give your final answer, in your own words.';

/** Without this after the task, small models write the report that the instructions describe, and call nothing. */
const FIRST = 'Reply with your first action as JSON, unless no tool is needed.';

/** Without this after a reply to their answer, they apologise and answer again, even when told to call a tool. */
const AGAIN = 'If that needs a tool, reply with only the action as JSON.';

const INVALID = `Your action was not valid JSON, so nothing ran. Put each text in one pair of double quotes, with \\n for a line break, and close every bracket. Reply with exactly this form: ${ACTION_FORM}`;

export function jsonProtocol(config: ModelConfig, dialect: Dialect): Protocol {
  return {
    path: '/chat/completions',
    body({ instructions, entries, tools, parallelCalls }): Buffer {
      const guide = tools.length > 0 ? toolGuide(tools, parallelCalls) : '';
      const lead = { role: config.instructionsRole ?? 'system', content: `${instructions}\n\n${guide}`.trim() };
      // The templates of such models often insist that roles alternate.
      const messages: { role: string; content: string }[] = lead.content ? [lead] : [];
      const turns = turnsOf(entries, dialect);
      for (const [at, turn] of turns.entries()) {
        const role = turn.role === 'assistant' ? 'assistant' : 'user';
        const last = messages.at(-1);
        const cue = guide && cueAfter(turn, turns[at - 1], turns[at + 1]);
        const content = contentOf(turn) + (cue ? `\n\n${cue}` : '');
        if (last?.role === role) last.content += `\n\n${content}`;
        else messages.push({ role, content });
      }
      const opening = messages.find(({ role }) => role === 'user');
      if (guide && opening) opening.content += `\n\n${FIRST}`;
      return encodeBody({ ...chatSettings(config, dialect), ...config.body }, { messages: [part(messages)] });
    },
    reader: ({ tools }, onText) => actionReader(tools, onText),
  };
}

function cueAfter(turn: Turn, before: Turn | undefined, after: Turn | undefined): string | undefined {
  if (turn.role === 'tool') return after?.role === 'tool' ? undefined : NEXT;
  return turn.role === 'user' && before?.role === 'assistant' ? AGAIN : undefined;
}

function contentOf(turn: Turn): string {
  if (turn.role === 'user') return turn.text;
  // Small models copy a tag around a result in place of answering. Every line is quoted, so a result cannot end early.
  if (turn.role === 'tool') return `The tool ${turn.tool} returned:\n${turn.text.replace(/^/gm, '> ')}`;
  const actions = turn.entry.calls.map((call) => ({ action: call.name, params: call.arguments }));
  if (actions.length === 0) return turn.entry.text;
  return `${turn.entry.text}\n${toJson(actions.length > 1 ? actions : actions[0])}`.trim();
}

function actionReader(tools: readonly ToolSpec[], onText: (delta: string) => void): Reader {
  if (tools.length === 0) return withoutOpaque(chatReader(onText));
  // Text is shown until it may be the start of an action, and the rest once it is known not to be.
  let shown = '';
  let holding = false;
  const chat = chatReader((delta) => {
    if (holding) return;
    const [prose = ''] = delta.split(/[{[`]/, 1);
    holding = prose !== delta;
    shown += prose;
    if (prose) onText(prose);
  });
  return {
    ...chat,
    draft(): Draft {
      const reply = withoutOpaque(chat).draft();
      const draft = reply.calls.length > 0 ? reply : { ...reply, ...readActions(reply.text, tools) };
      const rest = draft.text.startsWith(shown) ? draft.text.slice(shown.length) : draft.text;
      if (rest && draft.calls.length === 0 && !draft.unreadable) onText(rest);
      return draft;
    },
  };
}

/** This protocol sends text alone, so a provider's own fields would only weigh on history. */
function withoutOpaque(reader: Reader): Reader {
  return { ...reader, draft: () => ({ ...reader.draft(), opaque: undefined }) };
}

/** Only the first action or list of actions counts: what follows it is the model imagining the result. */
function readActions(reply: string, tools: readonly ToolSpec[]): Partial<Draft> {
  const text = withoutThinking(reply);
  if (/^\s*(?:<data\b|The tool \S+ returned:\n>)/.test(text)) {
    return { unreadable: 'Only tools write results. Reply with an action, or with your answer in your own words.' };
  }
  if (!ACTION_KEY.test(text)) return {};
  const isTool = (name: unknown): boolean => tools.some((tool) => tool.name === name);
  // A structured answer may have a field called `action` too.
  const isAction = (item: unknown): item is Fields =>
    isRecord(item) &&
    typeof item.action === 'string' &&
    ('params' in item || isTool(item.action) || FINAL_ACTION.test(item.action));
  for (const { start, source } of bracketed(text)) {
    if (!ACTION_KEY.test(source)) continue;
    const value = parseJson(source);
    const actions = [value].flat();
    if (value === undefined || (actions.some(isAction) && !actions.every(isAction))) {
      return { unreadable: INVALID };
    }
    if (!actions.every(isAction)) continue;
    const [first] = actions;
    if (first && actions.length === 1 && !isTool(first.action) && FINAL_ACTION.test(String(first.action))) {
      return { text: answerOf(paramsOf(first)) };
    }
    const calls = actions.map((one) => ({
      id: '',
      name: String(one.action),
      arguments: JSON.stringify(paramsOf(one)),
      source,
    }));
    return {
      text: text
        .slice(0, start)
        .replace(/```\w*\s*$/, '')
        .trim(),
      calls,
    };
  }
  return {};
}

function paramsOf({ action: _action, ...rest }: Fields): unknown {
  return 'params' in rest ? rest.params : (rest.parameters ?? rest.arguments ?? rest.action_input ?? rest);
}

function answerOf(params: unknown): string {
  if (typeof params === 'string') return params;
  const values = Object.values(fieldsOf(params));
  if (values.length === 0) return '';
  return values.length === 1 && typeof values[0] === 'string' ? values[0] : JSON.stringify(params);
}

/** Each outermost object, or list of objects. One that never closes runs to the end of the text. */
function* bracketed(text: string): Generator<{ start: number; source: string }> {
  const opening = /\{|\[\s*\{/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    let end = match.index;
    let quoted = false;
    for (let depth = 0; end < text.length && (depth > 0 || end === match.index); end++) {
      const character = text[end];
      if (quoted && character === '\\') end++;
      else if (character === '"') quoted = !quoted;
      else if (!quoted && (character === '{' || character === '[')) depth++;
      else if (!quoted && (character === '}' || character === ']')) depth--;
    }
    yield { start: match.index, source: text.slice(match.index, end) };
    opening.lastIndex = end;
  }
}
