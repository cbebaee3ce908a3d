import { randomUUID } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/common';
import { critiqueStep } from '../checks/critique.js';
import type { CheckSpec, Critique } from '../checks/spec.js';
import { maskJson } from '../core/masking.js';
import type { ModelOutcome, ModelRequest } from '../core/model.js';
import type { Checked, CheckInput } from '../core/records.js';
import { MAX_INLINE_RESULT_BYTES } from '../core/tool.js';
import { briefOf } from '../core/transcript.js';
import { wholeRun } from './archive.js';
import { alive, type Dependencies, reported, stopwatch, transcriptOf } from './context.js';
import { scopeOf } from './inspect.js';
import { askAside } from './model-turn.js';
import { rehearsedTool } from './rehearsal.js';

export function check(dependencies: Dependencies, input: CheckInput): Promise<Checked> {
  const { project } = dependencies;
  const { step, archive } = input;
  return alive(dependencies, async (signal) => {
    const elapsed = stopwatch();
    const [setup, { entries }] = await transcriptOf(dependencies, input);
    const { run, inputs, instructions, acceptance, grounding, tools, chat } = setup;
    const task = input.turn ?? briefOf(entries);
    const critique = setup.critique as Critique | undefined;
    const judge = async (request: ModelRequest): Promise<ModelOutcome> => {
      const outcome = await askAside(project, setup, input.model, request, signal);
      const hopeless =
        outcome.kind === 'fault' && (outcome.fault.kind === 'permanent' || outcome.fault.kind === 'overflow');
      if (hopeless) throw ApplicationFailure.nonRetryable(outcome.fault.message);
      return outcome;
    };
    const lastReply = entries.findLastIndex((entry) => entry.role === 'assistant');

    if (input.of === 'step' && critique) {
      const { check: result, usage } = await critiqueStep({ task, entries: entries.slice(lastReply), critique, judge });
      const checked = {
        passed: result.passed,
        verified: false,
        checks: project.redactor.json([result]),
        citations: [],
      };
      return reported(dependencies, run, { type: 'checked', step, ...checked, usage, ms: elapsed() });
    }

    const { verify } = await import('../checks/verify.js');
    const { blobs } = project.storage;
    const scope = scopeOf(project, setup);
    // A replayed eval costs nothing, so no model judges it.
    const judged = !setup.rehearsal?.ref.replay;
    const { passed, verified, checks, citations, ungrounded, output, usage } = await verify({
      ...{ task, inputs, instructions, grounding, tools, chat, blobs, judge, signal },
      root: project.root,
      output: scope.output,
      answer: entries[lastReply]?.text ?? '',
      checks: (setup.checks as CheckSpec[]).filter((spec) => judged || !spec.ask),
      acceptance: judged ? acceptance : [],
      critique: judged ? critique : undefined,
      outputSchema: setup.output,
      entries: () => wholeRun(blobs, archive, entries),
      async runCommand(name, args) {
        const tool = project.catalog.local(name);
        if (!tool) return { kind: 'failed', message: `errand.yaml no longer declares the command ${name}.` };
        // Naming a command in `checks` is the author's own permission to run it.
        const allow = { ...scope.allow, commands: [name] };
        const attempt = { idempotencyKey: randomUUID(), signal, inlineBytes: MAX_INLINE_RESULT_BYTES };
        return project.toolbox.run(
          setup.rehearsal ? rehearsedTool(project, setup, tool) : tool,
          args,
          { ...scope, allow },
          attempt,
        );
      },
      findFunction: async (name) =>
        project.functions.get(name) ?? (() => `The check ${name} is no longer in the project.`),
    });
    const found = project.redactor.json({ checks, citations, output: maskJson(output, setup.reveal) });
    return reported(dependencies, run, {
      type: 'checked',
      step,
      passed,
      verified,
      ungrounded,
      ...found,
      usage,
      ms: elapsed(),
    });
  });
}
