import type { CheckFunction } from 'errand';

/** A reviewer's "no" is a proper end, so `called: http_request` would be too strict. A post that failed is not. */
const check: CheckFunction = async ({ calls }) => {
  let written = false;
  for await (const { tool, ok, arguments: args, result } of calls()) {
    if (tool === 'writer' && ok) written = true;
    const isPost = tool === 'http_request' && String(args.method).toUpperCase() === 'POST';
    if (written && isPost && (ok || /^Not done: .* rejected this call/.test(String(result)))) return true;
  }
  return written
    ? "Nothing was posted. Unless you have tried already, call http_request with the writer's answer."
    : 'There is no checked report. Post nothing until writer has succeeded.';
};

export default check;
