import { freshLoopWatch } from '../core/loops.js';
import { clip } from '../core/text.js';
import { GOAL_CHARS } from './progress.js';
import type { Run } from './run.js';

/** Holds a paused run or an idle chat, then adds what people have said to the transcript. */
export async function takeInMessages(run: Run): Promise<'ready' | 'ended'> {
  const { progress } = run;
  if (progress.listening) {
    await run.wait({
      summary: 'Waiting for a message',
      idle: true,
      until: () => progress.inbox.length > 0 || progress.chatEnded,
    });
    const [first] = progress.inbox;
    if (!first) return 'ended';
    const turn = {
      listening: false,
      turnStart: progress.step,
      timeMs: 0,
      repairs: 0,
      goal: clip(first.text, GOAL_CHARS),
    };
    Object.assign(progress, turn);
  }
  await run.waitWhilePaused();
  for (const { text } of progress.inbox.splice(0)) {
    run.tell(text, 'person');
    progress.lastSaid = clip(text, GOAL_CHARS);
    progress.loops = freshLoopWatch();
    progress.failures = 0;
  }
  return 'ready';
}
