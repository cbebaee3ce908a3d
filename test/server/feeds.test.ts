import { EventEmitter, once } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createFeeds } from '../../src/server/feeds.js';

/** A history that the test writes, so that it chooses when each event and each follower comes. */
function writtenHistory() {
  const events: any[] = [];
  const changes = new EventEmitter();
  const state = { readers: 0, listeners: new Set<any>() };
  const feeds = createFeeds({
    client: {
      async *events(_id, { follow, after = 0, signal } = {}) {
        if (follow) state.readers++;
        try {
          for (let seq = after; events[seq - 1]?.type !== 'ended'; seq++) {
            if (seq >= events.length && !follow) return;
            while (seq >= events.length) await once(changes, 'event', { signal });
            yield events[seq];
          }
        } finally {
          if (follow) state.readers--;
        }
      },
    },
    streams: {
      subscribe(_id, listener) {
        state.listeners.add(listener);
        return () => state.listeners.delete(listener);
      },
    },
  });
  return {
    state,
    add(event: object) {
      events.push({ step: 0, ...event, seq: events.length + 1 });
      changes.emit('event');
      return turn();
    },
    say(step: number, text: string) {
      for (const listener of state.listeners) listener({ step, text });
      return turn();
    },
    async collect(after: number, signal = new AbortController().signal) {
      const items = [];
      for await (const item of feeds.follow({ id: 'r', key: 'r' }, after, signal)) items.push(item);
      return items;
    },
  };
}

test('whenever a follower joins, and however large the events, it gets each later one once and in order', async () => {
  const moves = fc.array(fc.record({ size: fc.constantFrom(1, 900_000), joinsBehind: fc.option(fc.nat(8)) }));
  await fc.assert(
    fc.property(moves, async (script) => {
      const history = writtenHistory();
      const followers = [];
      for (const [index, { size, joinsBehind }] of script.entries()) {
        await history.add({ type: 'said', text: 'x'.repeat(size) });
        if (joinsBehind === null) continue;
        const after = Math.max(0, index + 1 - joinsBehind);
        followers.push({ after, items: history.collect(after) });
        expect(history.state.readers).toBe(1);
      }
      await history.add({ type: 'ended' });
      for (const { after, items } of followers) {
        const expected = Array.from({ length: script.length + 1 - after }, (_item, index) => after + index + 1);
        expect((await items).map((item: any) => item.seq)).toEqual(expected);
      }
    }),
    { seed: 8, numRuns: 25 },
  );
});

test('a late follower gets the reply so far, a retry starts it again, and late words are dropped', async () => {
  const history = writtenHistory();
  void history.collect(0);
  await history.say(1, 'Hel');
  await history.say(1, 'lo');
  const late = history.collect(0);
  await turn();
  await history.add({ type: 'fault', step: 1 });
  await history.say(1, 'Hi');
  await history.say(1, ' there');
  await history.add({ type: 'model', step: 1 });
  await history.say(1, '!');
  await history.add({ type: 'ended', step: 1 });
  const words = (await late).flatMap((item) => (item.kind === 'words' ? [[item.offset, item.text]] : []));
  expect(words).toEqual([
    [0, 'Hello'],
    [0, 'Hi'],
    [2, ' there'],
  ]);
});

test('the reader and the subscription end when the last follower leaves', async () => {
  const history = writtenHistory();
  const [first, second] = [new AbortController(), new AbortController()];
  const following = [history.collect(0, first.signal), history.collect(0, second.signal)];
  await turn();
  first.abort();
  await following[0];
  expect([history.state.readers, history.state.listeners.size]).toEqual([1, 1]);
  second.abort();
  await following[1];
  await turn();
  expect([history.state.readers, history.state.listeners.size]).toEqual([0, 0]);
});
