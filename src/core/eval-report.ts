// Many scores as one report, and that report against a baseline.
import { z } from 'zod';
import type { RunResult } from './run.js';
import type { Score } from './scoring.js';
import { addTokens, noUsage, type TokenUsage, type Usage } from './usage.js';

export interface ScoredRun extends Score {
  runId: string;
  reason: RunResult['reason'];
  /** The answer, masked. */
  text: string;
  ms: number;
  usage: Usage;
}

export interface CaseReport {
  name: string;
  tags: string[];
  passRate: number;
  /** The mean of its runs. */
  score: number;
  runs: ScoredRun[];
}

export interface Summary extends Pick<TokenUsage, 'inputTokens' | 'outputTokens' | 'costUsd'> {
  cases: number;
  runs: number;
  passed: number;
  correct: number;
  wrongAsDone: number;
  accuracy: number;
  score: number;
  /** Null unless cases were repeated. */
  consistency: number | null;
  latencyMs: { p50: number; p95: number; max: number };
}

const definitionSchema = z.object({
  hash: z.string(),
  instructions: z.string(),
  /** By name: the description, then the parameters. */
  tools: z.record(z.string(), z.string()),
});

export type Definition = z.output<typeof definitionSchema>;

export const baselineSchema = z.object({
  agents: z.record(z.string(), definitionSchema),
  cases: z.record(z.string(), z.object({ passRate: z.number().min(0).max(1), score: z.number().min(0).max(2) })),
});

export type Baseline = z.output<typeof baselineSchema>;
type Standing = Baseline['cases'][string];

export interface Change {
  agent: string;
  /** `instructions`, or `tool NAME`. */
  part: string;
  before: string;
  after: string;
}

export interface Comparison {
  changed: Change[];
  worse: { name: string; before: Standing; after: Standing }[];
  better: Comparison['worse'];
  /** Cases that the baseline does not have. */
  added: string[];
}

export interface SuiteReport {
  suite: string;
  ok: boolean;
  /** Why it is not ok. */
  failures: string[];
  threshold?: number;
  summary: Summary;
  baseline?: Comparison;
  cases: CaseReport[];
  /** Cases that a replay had no recording for. */
  skipped: string[];
}

/** Rounded, so that a mean compares equal to the one that was saved. */
function mean(values: number[]): number {
  return Number((values.reduce((sum, value) => sum + value, 0) / (values.length || 1)).toFixed(6));
}

export function caseReport({ name, tags }: Pick<CaseReport, 'name' | 'tags'>, runs: ScoredRun[]): CaseReport {
  const passRate = mean(runs.map(({ passed }) => Number(passed)));
  return { name, tags, passRate, score: mean(runs.map(({ score }) => score)), runs };
}

export function summarise(cases: CaseReport[]): Summary {
  const runs = cases.flatMap((one) => one.runs);
  const count = (flag: 'passed' | 'correct' | 'wrongAsDone'): number => runs.filter((run) => run[flag]).length;
  const times = runs.map(({ ms }) => ms).sort((a, b) => a - b);
  const rank = (share: number): number => times[Math.ceil(share * times.length) - 1] ?? 0;
  const { inputTokens, outputTokens, costUsd } = runs.reduce((sum, { usage }) => addTokens(sum, usage), noUsage());
  const steady = cases.map(({ passRate }) => Number(passRate === 0 || passRate === 1));
  return {
    cases: cases.length,
    runs: runs.length,
    passed: count('passed'),
    correct: count('correct'),
    wrongAsDone: count('wrongAsDone'),
    accuracy: count('passed') / (runs.length || 1),
    score: mean(runs.map(({ score }) => score)),
    consistency: runs.length > cases.length ? mean(steady) : null,
    latencyMs: { p50: rank(0.5), p95: rank(0.95), max: rank(1) },
    inputTokens,
    outputTokens,
    costUsd,
  };
}

/** `earlier` keeps the cases and agents that did not run this time. */
export function baselineOf(cases: CaseReport[], agents: Baseline['agents'], earlier?: Baseline): Baseline {
  const standings = cases.map(({ name, passRate, score }) => [name, { passRate, score }]);
  return { agents: { ...earlier?.agents, ...agents }, cases: { ...earlier?.cases, ...Object.fromEntries(standings) } };
}

function partsOf({ instructions, tools }: Definition): Map<string, string> {
  const named = Object.entries(tools).map(([name, text]) => [`tool ${name}`, text] as const);
  return new Map([['instructions', instructions], ...named]);
}

export function compare(saved: Baseline, today: Baseline): Comparison {
  const comparison: Comparison = { changed: [], worse: [], better: [], added: [] };
  for (const [agent, definition] of Object.entries(saved.agents)) {
    const current = today.agents[agent];
    if (!current || current.hash === definition.hash) continue;
    const [then, now] = [partsOf(definition), partsOf(current)];
    for (const part of new Set([...then.keys(), ...now.keys()])) {
      const [before, after] = [then.get(part) ?? '', now.get(part) ?? ''];
      if (before !== after) comparison.changed.push({ agent, part, before, after });
    }
  }
  for (const [name, after] of Object.entries(today.cases)) {
    const before = Object.hasOwn(saved.cases, name) ? saved.cases[name] : undefined;
    const gain = before && (after.passRate - before.passRate || after.score - before.score);
    if (!before) comparison.added.push(name);
    else if (gain) comparison[gain < 0 ? 'worse' : 'better'].push({ name, before, after });
  }
  return comparison;
}

/** Rounded down, so that 100% means all. */
export function percent(share: number): string {
  return `${Math.floor(share * 1000 + 1e-3) / 10}%`;
}

/** `accepting` is set when these scores become the baseline, so that only a threshold can fail them. */
export function suiteReport(
  given: Pick<SuiteReport, 'suite' | 'threshold' | 'baseline' | 'cases' | 'skipped'>,
  accepting = false,
): SuiteReport {
  const { suite, threshold, baseline, cases, skipped } = given;
  const summary = summarise(cases);
  const failures: string[] = [];
  const blame = (what: string, some: { name: string }[]): void => {
    if (some.length > 0 && !accepting) failures.push(`${some.length} of ${cases.length} cases ${what}.`);
  };
  if (threshold !== undefined && summary.accuracy < threshold)
    failures.push(`Accuracy is ${percent(summary.accuracy)}, below the threshold of ${percent(threshold)}.`);
  blame('got worse than the baseline', baseline?.worse ?? []);
  if (threshold === undefined) {
    const unexcused = cases.filter(({ name, passRate }) => passRate < 1 && (baseline?.added.includes(name) ?? true));
    blame(baseline ? 'are new and failed' : 'failed', unexcused);
  }
  return { suite, ok: failures.length === 0, failures, threshold, summary, baseline, cases, skipped };
}
