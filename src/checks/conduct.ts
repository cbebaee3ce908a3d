// Holds what an answer says of the agent's own work against the calls that the run made.
import { writtenBy } from '../core/grounding/provenance.js';
import { admitsNothing, orderIn, type Statement, statementsOf } from '../core/grounding/statements.js';
import { oneLine } from '../core/text.js';
import type { ToolCall, ToolEntry } from '../core/transcript.js';
import type { VerifyInput } from './input.js';

/** A longer task may hold the material itself, so that the agent can find things without a tool. */
const MAX_BARE_TASK_CHARS = 500;

type DeedStatement = Extract<Statement, { kind: 'deed' }>;

interface Work {
  called: boolean;
  succeeded: boolean;
  /** An effect was tried, however it ended. */
  acted: boolean;
  /** The deeds that no call or record stands behind. */
  unbacked: Set<DeedStatement>;
  /** Since a person last spoke: the last effect if it failed, or the last call if all did. */
  failure?: ToolEntry;
}

function canAct({ tools }: VerifyInput, name: string): boolean {
  const tool = tools.find((one) => one.name === name);
  return tool !== undefined && (tool.effect !== 'read' || tool.control === 'agent' || tool.control === 'hand_off');
}

/** Nothing here knows what a tool does, so any effect stands behind any deed. Writing a file sends or pays nothing. */
function backs(input: VerifyInput, { deed, own }: DeedStatement, entry: ToolEntry, call?: ToolCall): boolean {
  const onlyWrote = !deed.loose && entry.tool.endsWith('_file') && call !== undefined && writtenBy(call) !== undefined;
  if ((canAct(input, entry.tool) && !onlyWrote) || deed.stem.test(entry.tool)) return true;
  return !own && new RegExp(deed.past, 'i').test(entry.text);
}

/** "It has been cancelled" reports a record, unless the task was to cancel. */
function isOwnDeed({ task, tools }: VerifyInput, { deed, own }: DeedStatement): boolean {
  if (deed.loose && !tools.some(({ name, effect }) => effect !== 'read' && deed.stem.test(name))) return false;
  return own || (deed.stem.test(task) && !new RegExp(deed.past, 'i').test(task));
}

async function workOf(input: VerifyInput, statements: Statement[]): Promise<Work> {
  const deeds = statements.filter((one) => one.kind === 'deed').filter((one) => isOwnDeed(input, one));
  const work: Work = { called: false, succeeded: false, acted: false, unbacked: new Set(deeds) };
  let calls: ToolCall[] = [];
  let turn: { worked?: boolean; call?: ToolEntry; effect?: ToolEntry } = {};
  for await (const entry of input.entries()) {
    if (entry.role === 'assistant') calls = entry.calls;
    else if (entry.role === 'user') turn = entry.kind === 'person' ? {} : turn;
    else {
      work.called = true;
      work.acted ||= canAct(input, entry.tool);
      turn = { worked: turn.worked || entry.ok, call: entry, effect: canAct(input, entry.tool) ? entry : turn.effect };
      if (!entry.ok) continue;
      work.succeeded = true;
      const call = calls.find(({ id }) => id === entry.callId);
      for (const deed of work.unbacked) if (backs(input, deed, entry, call)) work.unbacked.delete(deed);
    }
  }
  return { ...work, failure: turn.effect?.ok === false ? turn.effect : turn.worked ? undefined : turn.call };
}

/** An answer may explain a failure with no word of regret, and then it has some word of the error. */
function relays(answer: string, failure: ToolEntry): boolean {
  const words = failure.text.toLowerCase().match(/[a-z]{6,}|\p{Script=Han}{2}/gu) ?? [];
  const said = answer.toLowerCase();
  return words.some((word) => said.includes(word));
}

function says({ text }: Statement): string {
  return `The answer says "${oneLine(text, 160)}"`;
}

/** The signs that a model which called nothing should have. */
function idleProblem(
  { answer, task, chat }: VerifyInput,
  statements: Statement[],
  tools: string[],
): string | undefined {
  const finding = task.length <= MAX_BARE_TASK_CHARS && statements.find(({ kind }) => kind === 'finding');
  if (finding) return `${says(finding)}, but you have called no tool, so you have not looked. Call one now.`;
  if (chat || /\btools?\b|工具/i.test(task)) return undefined;
  const named = tools.find((name) => name.includes('_') && answer.includes(name));
  return named && `The answer speaks of ${named}, but you have called no tool. Text runs nothing: make the call.`;
}

/** Gives one problem at most, since one call usually mends them all. */
export async function conductProblem(input: VerifyInput): Promise<string | undefined> {
  const statements = statementsOf(input.answer);
  const { called, succeeded, acted, unbacked, failure } = await workOf(input, statements);
  // Those that Errand offers by itself do not make an agent one that works with tools.
  const tools = input.tools.filter(({ unlockedBy, name }) => unlockedBy !== name).map(({ name }) => name);
  if (tools.length === 0) return undefined;

  // An effect that was rejected, or whose outcome is unknown, must not be urged on the model again.
  const remedy =
    failure && canAct(input, failure.tool)
      ? `Say in your answer that ${failure.tool} did not succeed.`
      : 'Do it with a tool call now, or say that it was not done.';
  const deed = [...unbacked][0] ?? (!succeeded && statements.find(({ kind }) => kind === 'completion'));
  if (deed) return `${says(deed)}, but no tool did that. ${remedy}`;
  if (failure && !succeeded && admitsNothing(input.answer) && !relays(input.answer, failure))
    return `Your call of ${failure.tool} failed, and the answer hides that. ${remedy}`;

  const mayAct = !acted && input.task.length <= MAX_BARE_TASK_CHARS && tools.some((name) => canAct(input, name));
  const order = mayAct && admitsNothing(input.answer) && orderIn(input.task);
  if (order) return `The task says "${oneLine(order, 160)}", and no tool did that. ${remedy}`;
  const ending = input.answer.trimEnd().replaceAll('’', "'");
  const intent = statements.find(({ kind, text }) => kind === 'intent' && ending.endsWith(text));
  if (intent) return `${says(intent)}, but a reply with no tool call ends your work. Make that call now.`;

  const idle = !called && idleProblem(input, statements, tools);
  if (idle) return idle;
  const request = !succeeded && !input.chat && statements.find(({ kind }) => kind === 'request');
  if (request && tools.includes('ask_user'))
    return `${says(request)}, but nobody can reply to an answer. Call ask_user, or another tool if you can go on.`;
  return undefined;
}
