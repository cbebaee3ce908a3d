import { hasClaims } from '../core/grounding/claims.js';
import { createStreamMask, mask } from '../core/masking.js';
import type { ModelInput, ModelResult, Replied } from '../core/records.js';
import { offeredTools, type Setup } from '../core/setup.js';
import { type Inspection, MAX_STEP_RESULT_BYTES } from '../core/tool.js';
import type { AssistantEntry, ToolSpec } from '../core/transcript.js';
import type { Project } from '../project/project.js';
import { alive, type Dependencies, reported, transcriptOf } from './context.js';
import { inspectCall } from './inspect.js';
import { takeTurn } from './model-turn.js';
import { recordedReply } from './rehearsal.js';

/** The same array from step to step, so that the model's client converts the schemas once. */
const offers = new WeakMap<Setup, { unlocked: number; tools: ToolSpec[] }>();

function toolsOf(setup: Setup, unlocked: string[]): ToolSpec[] {
  const known = offers.get(setup);
  if (known?.unlocked === unlocked.length) return known.tools;
  const tools = offeredTools(setup, unlocked);
  offers.set(setup, { unlocked: unlocked.length, tools });
  return tools;
}

export function callModel(dependencies: Dependencies, input: ModelInput): Promise<ModelResult> {
  const { project, transcripts } = dependencies;
  const { step, attempt, model: name, unlocked, ticket } = input;
  return alive(dependencies, async (signal) => {
    const [setup, chain] = await transcriptOf(dependencies, input);
    const { run, instructions, parallelCalls } = setup;
    // A person's message comes by signal, so no activity has redacted it.
    const entries = chain.entries.map((one) =>
      one.role === 'user' && one.kind !== 'brief' ? project.redactor.json(one) : one,
    );
    const request = { instructions, entries, tools: toolsOf(setup, unlocked), parallelCalls, step };
    const stream = createStreamMask(setup.reveal, project.redactor);
    const publish = (text: string): void => void (text && project.storage.streams.publish(run.id, step, text));
    const recorded = setup.rehearsal && (await recordedReply(project, setup, step));
    const turn = recorded
      ? { outcome: recorded, ms: 0 }
      : await takeTurn(project, setup, name, request, {
          signal,
          ticket,
          onText: (delta) => publish(stream.push(delta)),
        });
    if (!('outcome' in turn)) return turn;
    publish(stream.end());

    const { outcome, ms } = turn;
    if (outcome.kind === 'fault')
      return reported(dependencies, run, {
        type: 'fault',
        step,
        name,
        attempt,
        fault: project.redactor.json(outcome.fault),
        ms,
      });
    const { model, usage } = outcome;
    if (outcome.kind !== 'reply') {
      return reported(dependencies, run, {
        type: outcome.kind,
        step,
        model,
        usage,
        ms,
        message: project.redactor.text(outcome.message),
      });
    }
    const entry = redacted(project, outcome.entry);
    const extended = chain.with([entry]);
    transcripts.keepChain(run.key, extended);
    const inspections = bounded(
      await Promise.all(entry.calls.map((call) => inspectCall(project, setup, unlocked, call))),
    );
    const reply: Replied = { type: 'reply', step, model, usage, ms, entry, head: extended.head, inspections };
    return reported(dependencies, run, entry.calls.length > 0 ? reply : { ...reply, ...asAnswer(setup, entry.text) });
  });
}

/** The diffs of one step share a payload. */
function bounded(inspections: (Inspection | null)[]): (Inspection | null)[] {
  let bytes = 0;
  return inspections.map((inspection) => {
    if (inspection?.kind !== 'valid' || inspection.diff === undefined) return inspection;
    bytes += Buffer.byteLength(inspection.diff);
    if (bytes <= MAX_STEP_RESULT_BYTES) return inspection;
    return {
      kind: 'invalid',
      message: 'Not done: this step changes too much to review at once. Make this call again in the next step.',
    };
  });
}

/** A provider's opaque fields are left alone: they must go back byte for byte. */
function redacted({ redactor }: Project, entry: AssistantEntry): AssistantEntry {
  const calls = entry.calls.map((call) => ({ ...call, arguments: redactor.json(call.arguments) }));
  return { ...entry, text: redactor.text(entry.text), calls };
}

function asAnswer(setup: Setup, text: string): Pick<Replied, 'claims' | 'masked'> {
  const masked = mask(text, setup.reveal);
  return { claims: hasClaims(text), masked: masked.text === text ? undefined : masked };
}
