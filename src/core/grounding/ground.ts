// Traces the claims of an answer and its reports to the run's evidence, and adds up their totals.
import type { Citation } from '../run.js';
import type { Entry, ToolCall, ToolEntry } from '../transcript.js';
import type { Block } from './blocks.js';
import { type Evidence, giveEvidence, type Tally } from './evidence.js';
import { type Claim, extractClaims } from './extract.js';
import { PERSON_TOOLS, Provenance } from './provenance.js';
import { findTotals, type Total } from './totals.js';
import { type Source, sourceOf, Wanted } from './wanted.js';

export interface GroundInput {
  /** `where` is `answer` or a file's name. */
  documents: { where: string; blocks: Block[] }[];
  /** What people wrote before the run began: the task, its inputs and the instructions. */
  given: string[];
  /** When false, only totals are examined. */
  grounding: boolean;
  entries(): AsyncIterable<Entry>;
  wholeText(entry: ToolEntry): Promise<string>;
  /** Called between small pieces of work. It lets other work run, and throws to stop. */
  pause(): Promise<void>;
}

export interface Grounding {
  citations: Citation[];
  untraced: { kind: Claim['kind']; text: string; where: string }[];
  /** Operands that kept a calculation from counting. */
  operands: string[];
  /** Those that add up, and those that must and do not. */
  totals: (Total & { where: string })[];
}

export async function ground(input: GroundInput): Promise<Grounding> {
  const wanted = new Wanted();
  const claims: (Claim & { where: string })[] = [];
  const totals: (Total & { where: string; claim?: Claim })[] = [];
  for (const { where, blocks } of input.documents) {
    const stated = new Map<string, (typeof totals)[number]>();
    for (const total of findTotals(blocks)) {
      if (!stated.get(total.place)?.addsUp) stated.set(total.place, { ...total, where });
    }
    for (const total of stated.values()) totals.push(total);
    if (!input.grounding && stated.size === 0) continue;
    for (const claim of extractClaims(blocks, wanted)) {
      const total = stated.get(claim.place);
      if (total) total.claim = claim;
      if (input.grounding || total?.addsUp === false) claims.push({ ...claim, where });
      await input.pause();
    }
  }

  const provenance = new Provenance(wanted);
  if (claims.length > 0) await traceClaims(claims, wanted, provenance, input);

  const result: Grounding = { citations: [], untraced: [], operands: [...provenance.untraced], totals: [] };
  const addedUp = new Set(totals.filter((total) => total.follows).map(({ where, text }) => `${where}\n${text}`));
  const seen = new Set<string>();
  for (const { kind, text, where, options, isMinor } of input.grounding ? claims : []) {
    const source = sourceOf(options);
    if (isMinor && !source) continue;
    const key = `${where}\n${text}`;
    if (seen.has(`${key}\n${Boolean(source)}`)) continue;
    seen.add(`${key}\n${Boolean(source)}`);
    if (source) result.citations.push({ claim: text, where, ...source });
    // A right total needs no source of its own: its parts are claims too.
    else if (!addedUp.has(key)) result.untraced.push({ kind, text, where });
  }
  for (const { claim, ...total } of totals) {
    if (total.addsUp || !(total.mayBePartial && claim && sourceOf(claim.options))) result.totals.push(total);
  }
  return result;
}

async function traceClaims(claims: Claim[], wanted: Wanted, provenance: Provenance, input: GroundInput): Promise<void> {
  for await (const entry of input.entries()) {
    if (entry.role === 'assistant') for (const call of entry.calls) provenance.plan(call);
    await input.pause();
  }

  let traced = 0;
  const allTraced = (): boolean => {
    while (traced < claims.length && sourceOf(claims[traced]?.options ?? [])) traced++;
    return traced === claims.length;
  };
  const give = async (evidence: Evidence, source: Source, tally?: Tally): Promise<void> => {
    for (const _ of giveEvidence(evidence, source, wanted, tally)) {
      if (allTraced()) return;
      await input.pause();
    }
  };

  for (const text of input.given) await give({ text, echoes: [] }, { step: 0, source: 'task' });
  const tally: Tally = { items: 0, codes: new Set() };
  const calls = new Map<string, ToolCall>();
  const uses = new Map<string, { count: number; source: Source }>();
  for await (const entry of input.entries()) {
    if (allTraced()) return;
    if (entry.role === 'assistant') for (const call of entry.calls) calls.set(call.id, call);
    else if (entry.role === 'user') {
      const source = { step: entry.step, source: entry.kind === 'brief' ? 'task' : 'person' };
      if (entry.kind === 'brief' || entry.kind === 'person') await give({ text: entry.text, echoes: [] }, source);
    } else {
      const source = { step: entry.step, source: PERSON_TOOLS.has(entry.tool) ? 'person' : entry.tool };
      const evidence = provenance.admit(entry, calls.get(entry.callId), await input.wholeText(entry));
      calls.delete(entry.callId);
      if (evidence) await give(evidence, source, tally);
      const use = `${entry.tool} ${entry.ok}`;
      const count = (uses.get(use)?.count ?? 0) + 1;
      uses.set(use, { count, source });
      wanted.giveKey(`calls:${count}`, source);
    }
    await input.pause();
  }
  // "I read 14 files" counts calls.
  for (const { count, source } of uses.values()) wanted.giveKey(`count:${count}`, source);
}
