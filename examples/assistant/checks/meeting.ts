import type { CheckFunction } from 'errand';

const SECTIONS = ['Attendees', 'Agenda', 'Decisions', 'Actions'];

/** Passes a run that wrote no invitation. */
const check: CheckFunction = async ({ calls, readFile }) => {
  const invitation = await readFile('invitation.md');
  if (invitation === undefined) return true;

  let lookedAtCalendar = false;
  for await (const { tool, ok } of calls()) lookedAtCalendar ||= ok && tool === 'find_free_slots';
  if (!lookedAtCalendar) return 'Call find_free_slots, and put a free time in invitation.md.';

  const minutes = (await readFile('minutes.md')) ?? '';
  const missing = SECTIONS.filter((section) => !new RegExp(`^#+ *${section}`, 'im').test(minutes));
  return missing.length === 0 || `Write minutes.md with the headings ${SECTIONS.join(', ')}.`;
};

export default check;
