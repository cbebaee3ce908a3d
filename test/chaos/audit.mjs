// What must hold after a storm, judged by what the outside system saw and not by what Errand recorded.

/** The broken promises of one run, as sentences. `arrivals` are that run's, in order. */
export function audit({ id, calls, result, error }, arrivals) {
  const faults = [];
  if (result?.status !== 'completed')
    faults.push(`did not complete: ${error ?? `${result.reason}, ${result.message}`}`);

  // The model's turn comes before the tool's in each step, and a call that has a successor had finished.
  const place = ({ step, tool }) => step * 2 + (tool === 'model' ? 0 : 1);
  for (const [at, arrival] of arrivals.entries()) {
    if (at > 0 && place(arrival) < place(arrivals[at - 1]))
      faults.push(`step ${arrival.step}: a finished ${arrival.tool} call was made again`);
  }

  for (const { step, tool, doubts } of calls.filter((call) => call.tool !== 'look')) {
    const fault = (text) => faults.push(`step ${step}: ${tool} ${text}`);
    const attempts = arrivals.filter((arrival) => arrival.step === step && arrival.tool === tool);
    const deeds = attempts.filter((attempt) => attempt.took);
    if (attempts.some((attempt) => !attempt.approved)) fault('ran without approval');
    if (new Set(attempts.map(({ key }) => key)).size > 1) fault('changed its idempotency key');
    if (tool === 'pay' && deeds.length > 1) fault(`happened ${deeds.length} times`);
    if (!result) continue;
    if (deeds.length > 0 && deeds.every((deed) => deed.lost) && doubts === 0)
      fault('was in doubt, and nobody was asked');
    const outcomes = result.effects.filter((effect) => effect.arguments.step === step).map(({ outcome }) => outcome);
    const truthful = [...(deeds.length > 0 ? ['done'] : ['failed', 'rejected']), ...(doubts > 0 ? ['unknown'] : [])];
    if (outcomes.length !== 1 || !truthful.includes(outcomes[0]))
      fault(`happened ${deeds.length} time(s), and the result says [${outcomes}]`);
  }
  return faults.map((fault) => `${id} ${fault}`);
}

/** Idempotency keys that two different calls used. */
export function sharedKeys(arrivals) {
  const owners = new Map();
  return arrivals.flatMap(({ key, run, step }) => {
    if (!key) return [];
    const call = `${run} step ${step}`;
    const owner = owners.get(key) ?? owners.set(key, call).get(key);
    return owner === call ? [] : `${call} has the idempotency key of ${owner}`;
  });
}
