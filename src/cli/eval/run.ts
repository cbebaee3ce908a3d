// Runs the chosen cases, each as a durable run, and scores them from their history.
import { type Recording, recordingOf } from '../../core/eval-recording.js';
import {
  type Baseline,
  baselineOf,
  caseReport,
  compare,
  type Definition,
  type ScoredRun,
  type SuiteReport,
  suiteReport,
} from '../../core/eval-report.js';
import { failedChecks } from '../../core/notices.js';
import { observeRun, scoreRun } from '../../core/scoring.js';
import type { Setup } from '../../core/setup.js';
import { clip, oneLine } from '../../core/text.js';
import { baselineFile, recordingsFile } from '../../project/eval-files.js';
import type { EvalCase } from '../../project/eval-suite.js';
import type { Project } from '../../project/project.js';
import type { ErrandClient } from '../../starter.js';
import { decodeText } from '../../tools/decode.js';
import { readFamily } from './family.js';
import { hashed, type Planned } from './select.js';

/** These say nothing of the agent, and a baseline that held one would excuse that case for good. */
const MISHAPS = ['model_error', 'invalid_input', 'cancelled', 'terminated'];

export interface RunOptions {
  /** Runs are named after it, so the same id finds the runs that it already started. */
  id: string;
  concurrency: number;
  repeat: number;
  threshold?: number;
  replay?: boolean;
  record?: boolean;
  saveBaseline?: boolean;
  /** No further run starts once it aborts. */
  signal?: AbortSignal;
  onRun?(suite: string, name: string, run: ScoredRun): void;
  onSaved?(path: string): void;
}

interface Played {
  run: ScoredRun;
  agents: Baseline['agents'];
  recording?: Recording;
}

interface Job {
  planned: Planned;
  one: EvalCase;
  round: number;
  played?: Played;
}

function definitionOf({ definition: hash, instructions, tools }: Setup): Definition {
  const described = tools.map((tool) => [tool.name, `${tool.description}\n${JSON.stringify(tool.parameters)}`]);
  return { hash, instructions, tools: Object.fromEntries(described) };
}

/** Each from the run's own output folder, or else from that of the last sub-agent that wrote it. */
async function readOutputs({ storage }: Project, setups: Setup[], names: string[]): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const { run } of [...setups.slice(1), ...setups.slice(0, 1)]) {
    for (const name of names) {
      const bytes = await storage.output(run.key).read(name.replace(/^(\.\/)?(output\/)?/, ''));
      // A picture or a video has no text, and only its being there can be expected.
      if (bytes)
        files.set(
          name,
          await decodeText(bytes).then(
            ({ text }) => text,
            () => '',
          ),
        );
    }
  }
  return files;
}

async function play(
  project: Project,
  client: ErrandClient,
  { planned, one, round }: Job,
  options: RunOptions,
): Promise<Played> {
  const ref = { suite: planned.suite.name, case: one.name, replay: options.replay };
  const runId = `eval-${options.id}-${hashed(ref, round).slice(0, 10)}`;
  await client.start({ agent: one.agent, eval: ref }, { id: runId, once: true });
  const result = await client.result(runId);
  const { setups, events } = await readFamily(client, runId);
  const seen = observeRun(events, result, await readOutputs(project, setups, Object.keys(one.expect.files)));
  const score = scoreRun(one.expect, seen);
  // A replay ends where a check sends the answer back, and that check is the cause.
  const refused = options.replay && result.reason === 'model_error' && failedChecks(result.checks);
  if (refused && !score.passed) score.problems.unshift(`A check refused the answer: ${oneLine(refused, 400)}`);
  const { reason, answer, usage } = result;
  return {
    run: { runId, ...score, reason, text: clip(answer, 2000), ms: seen.ms, usage },
    agents: Object.fromEntries(setups.map((setup) => [setup.run.agent, definitionOf(setup)])),
    recording: options.record && score.correct ? recordingOf(events) : undefined,
  };
}

/** Entries of cases that the suite no longer has are dropped. */
function stillIn<Value>({ suite }: Planned, byCase: Record<string, Value>): Record<string, Value> {
  const names = new Set(suite.cases.map(({ name }) => name));
  return Object.fromEntries(Object.entries(byCase).filter(([name]) => names.has(name)));
}

async function conclude(planned: Planned, jobs: Job[], options: RunOptions): Promise<SuiteReport> {
  const { suite, skipped, baseline: saved, recordings } = planned;
  const runs = new Map<EvalCase, ScoredRun[]>(planned.cases.map((one) => [one, []]));
  const agents: Baseline['agents'] = {};
  for (const { one, played } of jobs) {
    if (played) runs.get(one)?.push(played.run);
    if (played?.recording) recordings[one.name] = played.recording;
    Object.assign(agents, played?.agents);
  }
  const cases = [...runs].map(([one, own]) => caseReport(one, own));
  if (jobs.some(({ played }) => played?.recording)) {
    await recordingsFile.write(suite, stillIn(planned, recordings));
    options.onSaved?.(recordingsFile.path(suite));
  }
  const unfit = cases.flatMap((one) => one.runs).find(({ passed, reason }) => !passed && MISHAPS.includes(reason));
  const saving = options.saveBaseline === true && cases.length > 0 && !unfit;
  if (saving) {
    const merged = baselineOf(cases, agents, saved);
    await baselineFile.write(suite, { ...merged, cases: stillIn(planned, merged.cases) });
    options.onSaved?.(baselineFile.path(suite));
  }
  const baseline = saved && compare(saved, baselineOf(cases, agents));
  const threshold = cases.length > 0 ? (options.threshold ?? suite.threshold) : undefined;
  const report = suiteReport({ suite: suite.name, threshold, baseline, cases, skipped }, saving);
  if (!options.saveBaseline || !unfit) return report;
  const unsaved = `The baseline was not saved, because ${unfit.runId} ended as ${unfit.reason}.`;
  return { ...report, ok: false, failures: [...report.failures, unsaved] };
}

export async function runEvals(
  project: Project,
  client: ErrandClient,
  suites: Planned[],
  options: RunOptions,
): Promise<SuiteReport[]> {
  const jobs = suites.flatMap((planned) =>
    planned.cases.flatMap((one) =>
      Array.from({ length: options.repeat }, (_, round): Job => ({ planned, one, round })),
    ),
  );
  const queue = jobs.values();
  const lane = async (): Promise<void> => {
    for (const job of queue) {
      options.signal?.throwIfAborted();
      job.played = await play(project, client, job, options);
      options.onRun?.(job.planned.suite.name, job.one.name, job.played.run);
    }
  };
  await Promise.all(Array.from({ length: options.concurrency }, lane));
  return Promise.all(
    suites.map((planned) =>
      conclude(
        planned,
        jobs.filter((job) => job.planned === planned),
        options,
      ),
    ),
  );
}
