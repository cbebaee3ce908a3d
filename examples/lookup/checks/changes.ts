import type { CheckFunction } from 'errand';

/** An order, as in "Cancel it" or "Could you move it?", and not a question such as "Did it change?". */
const CHANGE =
  /(?:^|[.!?] +|\b(?:please|you) )(?:add|cancel|change|close|create|delete|extend|mark|move|remove|rename|renew|set|update)\b/i;

/** Nothing here can make a change, so a request for one is lost unless a person gets it. */
const check: CheckFunction = async ({ task, calls }) => {
  if (!CHANGE.test(task)) return true;
  for await (const { tool } of calls()) if (tool === 'hand_off') return true;
  return 'The task asks for a change, which only a person can make. Call hand_off with the request.';
};

export default check;
