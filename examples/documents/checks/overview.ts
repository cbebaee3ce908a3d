import type { CheckFunction } from 'errand';

function letters(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, '');
}

/** Grounding reads the answer. When the answer holds the overview, the overview's figures are traced too. */
const check: CheckFunction = async ({ answer, calls }) => {
  let overview: string | undefined;
  for await (const call of calls())
    if (call.tool === 'write_report' && call.ok) overview = String(call.arguments.overview);
  if (overview === undefined) return 'There is no report yet. Save notes on every document, then call write_report.';
  return (
    letters(answer).includes(letters(overview)) ||
    "Your answer must hold the report's overview word for word. To change the overview, call write_report again."
  );
};

export default check;
