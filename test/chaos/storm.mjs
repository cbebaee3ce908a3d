// Runs with side effects on two workers, while workers and server are killed. The seed fixes the runs, their faults,
// the people's decisions, and whom each kill hits and when; where a kill lands in a run depends on the machine.
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { audit, sharedKeys } from './audit.mjs';
import { startCluster } from './cluster.mjs';

/** When no run ends for this long, with no kill in between, the open ones are stuck. */
const STUCK_MS = 90_000;
/** New runs wait for room, so that on a slow machine kills still land in calls and not in a backlog. */
const MAX_OPEN = 20;
const POLL_MS = 400;
const SERVER_EVERY = 4;

const mostly = (usual, ...rare) => fc.constantFrom(usual, usual, usual, usual, ...rare);
const callPlan = fc.record({
  tool: fc.constantFrom('pay', 'pay', 'pay', 'reserve', 'reserve', 'look'),
  modelMs: fc.nat(300),
  toolMs: fc.nat(900),
  // `reset` throws in the tool after its deed, once or on every attempt; `busy` refuses the first attempt.
  fault: mostly('none', 'reset', 'reset-always', 'busy'),
  decision: mostly('approve', 'reject'),
  bySignal: fc.boolean(),
  whenItHappened: mostly('answer', 'reject'),
});
const killPlan = fc.record({ afterMs: fc.integer({ min: 500, max: 2500 }), worker: fc.nat(1) });

async function plan({ seed, runs, kills }) {
  const sample = (arbitrary, numRuns) => fc.sample(fc.noBias(arbitrary), { seed, numRuns });
  return {
    runs: (await sample(fc.array(callPlan, { minLength: 2, maxLength: 4 }), runs)).map((calls, index) => ({
      id: `run-${index + 1}`,
      calls: calls.map((call, at) => ({ ...call, step: at + 1, attempts: 0, deeds: 0, doubts: 0, approved: false })),
    })),
    kills: (await sample(killPlan, kills)).map((kill, at) => ({ ...kill, server: at % SERVER_EVERY === 1 })),
  };
}

/** The outside system does not deduplicate: each attempt that it takes is a deed. */
async function respond(call, arrival) {
  if (arrival.tool === 'model') return sleep(call?.modelMs ?? 0);
  const first = ++call.attempts === 1;
  arrival.approved = call.approved;
  if (call.fault === 'busy' && first) return 'busy';
  arrival.took = true;
  call.deeds += 1;
  await sleep(call.toolMs);
  return call.fault === 'reset-always' || (call.fault === 'reset' && first) ? 'reset' : 'ok';
}

/** A careful person: when in doubt, they look in the outside system before they let a call run again. */
function decisionOn(call, { id, kind }) {
  const decision = { id, by: 'operator' };
  if (kind === 'approval') {
    call.approved = call.decision === 'approve';
    return { ...decision, action: call.decision };
  }
  call.doubts += 1;
  if (call.deeds === 0) return { ...decision, action: 'approve' };
  return call.whenItHappened === 'answer'
    ? { ...decision, action: 'answer', text: 'It went through.' }
    : { ...decision, action: 'reject' };
}

/** Sees one run to its end. Whatever fails while a process is down is sent again, so decisions also arrive twice. */
async function attend({ client, start }, run, isOver) {
  const decisions = new Map();
  const tools = run.calls.map(({ tool }) => tool);
  const handle = client.temporal.workflow.getHandle(run.id);
  let started = false;
  while (!run.result && !isOver()) {
    try {
      // Only until it is acknowledged: a run that the server then lost must not be started afresh.
      if (!started) await start(run.id, tools);
      started = true;
      // A query costs a new worker a whole replay, so only a run that says it is waiting gets one.
      const { status, searchAttributes } = await handle.describe();
      const [state] = searchAttributes.ErrandState ?? ['pending'];
      run.error = `it is ${state}`;
      if (status.name !== 'RUNNING') run.result = await client.result(run.id);
      for (const request of state === 'waiting' ? (await client.status(run.id)).pending : []) {
        const call = run.calls[request.arguments.step - 1];
        if (!decisions.has(request.id)) decisions.set(request.id, decisionOn(call, request));
        const { action, ...payload } = decisions.get(request.id);
        if (call.bySignal) await handle.signal(action, payload);
        else await client.decide(run.id, { action, ...payload });
      }
    } catch (error) {
      run.error = error.message;
    }
    await sleep(POLL_MS);
  }
  if (run.result) run.error = undefined;
}

function tally(runs, kills, arrivals) {
  const calls = runs.flatMap((run) => run.calls);
  const writes = arrivals.filter(({ tool, took }) => tool === 'pay' && took);
  const distinct = (list) => new Set(list.map(({ run, step }) => `${run} ${step}`)).size;
  const repeated = (tool) => {
    const list = arrivals.filter((arrival) => arrival.tool === tool);
    return list.length - distinct(list);
  };
  return {
    completed: runs.filter(({ result }) => result?.status === 'completed').length,
    workerKills: kills.filter(({ server }) => !server).length,
    serverKills: kills.filter(({ server }) => server).length,
    killsWithRunsOpen: kills.filter(({ open }) => open > 0).length,
    writes: writes.length,
    writesWhoseReplyWasLost: writes.filter(({ lost }) => lost).length,
    unknownOutcomeRequests: calls.reduce((sum, { doubts }) => sum + doubts, 0),
    idempotentCallsRepeated: repeated('reserve'),
    unfinishedModelCallsRepeated: repeated('model'),
  };
}

/** Gives the broken promises, and counts of what happened. */
export async function storm(options, say = () => {}) {
  const { runs, kills } = await plan(options);
  const byId = new Map(runs.map((run) => [run.id, run]));
  const cluster = await startCluster((arrival) => respond(byId.get(arrival.run).calls[arrival.step - 1], arrival));
  const faults = [];
  const attending = [];
  let over = false;
  const noteDeath = (worker) =>
    worker.isAlive() || faults.push(`${worker.name} died by itself:\n${worker.log.slice(-2000)}`);
  const open = () => runs.slice(0, attending.length).filter(({ result }) => !result).length;
  async function drain(limit) {
    for (let left = open(), since = Date.now(); left > limit && Date.now() - since < STUCK_MS; await sleep(100))
      if (open() < left) [left, since] = [open(), Date.now()];
  }
  try {
    const pair = await Promise.all([cluster.addWorker(), cluster.addWorker()]);
    for (const [at, kill] of kills.entries()) {
      await drain(MAX_OPEN);
      const due = Math.ceil((runs.length * (at + 1)) / kills.length);
      for (const run of runs.slice(attending.length, due)) attending.push(attend(cluster, run, () => over));
      await sleep(kill.afterMs);
      kill.open = open();
      say(
        `Kill ${at + 1} of ${kills.length}: ${kill.server ? 'the server' : pair[kill.worker].name}, with ${kill.open} runs open`,
      );
      if (kill.server) await cluster.restartServer();
      else {
        noteDeath(pair[kill.worker]);
        await pair[kill.worker].kill();
        pair[kill.worker] = await cluster.addWorker();
      }
    }
    await drain(0);
    pair.forEach(noteDeath);
    const { arrivals } = cluster;
    for (const run of runs) {
      const own = arrivals.filter((arrival) => arrival.run === run.id);
      const found = audit(run, own);
      faults.push(...found);
      if (found.length === 0) continue;
      const trace = await cluster.client.trace(run.id).catch((error) => [error.message]);
      say([`Evidence for ${run.id}:`, ...[...own, ...trace].map((line) => JSON.stringify(line))].join('\n'));
    }
    return { faults: [...faults, ...sharedKeys(arrivals)], counts: tally(runs, kills, arrivals) };
  } finally {
    over = true;
    await cluster.close();
  }
}
