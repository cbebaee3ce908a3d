// Decides what an eval will run, and refuses before anything starts.
import { createHash } from 'node:crypto';
import { ConfigError } from '../../core/errors.js';
import type { Recordings } from '../../core/eval-recording.js';
import type { Baseline } from '../../core/eval-report.js';
import { didYouMean } from '../../core/nearest.js';
import { baselineFile, recordingsFile } from '../../project/eval-files.js';
import { checkCase, type EvalCase, readSuite, type Suite, suiteFiles } from '../../project/eval-suite.js';
import type { Project } from '../../project/project.js';

export interface Selection {
  case?: string[];
  sample?: number;
  seed?: string;
  replay?: boolean;
  record?: boolean;
}

export interface Planned {
  suite: Suite;
  cases: EvalCase[];
  /** Chosen, but with no recording to replay. */
  skipped: string[];
  baseline?: Baseline;
  recordings: Recordings;
}

export function hashed(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex');
}

/** Each case draws its own lot, so adding one to the suite changes at most one of the sample. */
export function sampleOf<Case extends { name: string }>(cases: Case[], size: number, seed = '1'): Case[] {
  const lots = cases.map((one) => ({ one, lot: hashed(seed, one.name) })).sort((a, b) => (a.lot < b.lot ? -1 : 1));
  const drawn = new Set(lots.slice(0, size).map(({ one }) => one));
  return cases.filter((one) => drawn.has(one));
}

function named(cases: EvalCase[], text: string): EvalCase[] {
  const exact = cases.filter(({ name, tags }) => name === text || tags.includes(text));
  const found = exact.length > 0 ? exact : cases.filter(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
  if (found.length > 0) return found;
  const known = cases.flatMap(({ name, tags }) => [name, ...tags]);
  throw new ConfigError(`No case has the name or tag "${text}".${didYouMean(text, known)}`);
}

/** A suite may be typed as its name or as its file. */
export function suiteName(typed: string): string {
  return typed.replace(/^.*[\\/]|\.ya?ml$/gi, '');
}

export async function plan(project: Project, typed: string[], selection: Selection): Promise<Planned[]> {
  const names = typed.length > 0 ? [...new Set(typed.map(suiteName))] : [...(await suiteFiles(project.root)).keys()];
  if (names.length === 0)
    throw new ConfigError(
      'This project has no evals. Write evals/AGENT.yaml, or make one with `errand eval add RUN_ID`.',
    );
  const suites = await Promise.all(names.map((name) => readSuite(project.root, name)));
  const all = suites.flatMap(({ cases }) => cases);
  const chosen = new Set(selection.case?.flatMap((text) => named(all, text)) ?? all);
  const planned: Planned[] = [];
  for (const suite of suites) {
    const wanted = suite.cases.filter((one) => chosen.has(one));
    if (wanted.length === 0) continue;
    for (const one of wanted) await checkCase(project, suite, one);
    const recordings = ((selection.replay || selection.record) && (await recordingsFile.read(suite))) || {};
    const playable = ({ name }: EvalCase): boolean => !selection.replay || Object.hasOwn(recordings, name);
    planned.push({
      suite,
      cases: sampleOf(wanted.filter(playable), selection.sample ?? Infinity, selection.seed),
      skipped: wanted.filter((one) => !playable(one)).map(({ name }) => name),
      baseline: await baselineFile.read(suite),
      recordings,
    });
  }
  if (planned.every(({ cases }) => cases.length === 0))
    throw new ConfigError('No case has recorded replies to replay. Make them with `errand eval --record`.');
  return planned;
}
