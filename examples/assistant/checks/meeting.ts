import type { CheckFunction } from 'errand';

const SECTIONS = ['Attendees', 'Agenda', 'Decisions', 'Actions'];

const INVITE = /(?:^|[.!?] +|\b(?:please|you|and) )invite\b/i;

/** Passes a run that was asked for no invitation, and wrote none. */
const check: CheckFunction = async ({ task, calls, readFile }) => {
  let [lookedAtCalendar, asked] = [false, false];
  for await (const { tool, ok } of calls()) {
    lookedAtCalendar ||= ok && tool === 'find_free_slots';
    asked ||= tool === 'ask_user';
  }
  if ((await readFile('invitation.md')) === undefined)
    return !INVITE.test(task) || asked || 'Write invitation.md and send it, or call ask_user if you cannot.';
  if (!lookedAtCalendar) return 'Call find_free_slots, and put a free time in invitation.md.';

  const minutes = (await readFile('minutes.md')) ?? '';
  const missing = SECTIONS.filter((section) => !new RegExp(`^#+ *${section}`, 'im').test(minutes));
  return missing.length === 0 || `Write minutes.md with the headings ${SECTIONS.join(', ')}.`;
};

export default check;
