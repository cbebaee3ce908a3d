// A server's connections: made at first use, and made again after a crash.
import type { Client } from '@modelcontextprotocol/client';
import type { Connection, Server } from './connection.js';

/** Nothing tells a tool that its run has ended, so a run's own connection ends when it is left unused. */
const IDLE_MS = 15 * 60_000;

interface Session {
  opening: Promise<Connection>;
  stop: AbortController;
  calls: number;
  idle?: NodeJS.Timeout;
}

export interface Sessions {
  /** Runs `work` on the shared connection, or on that of `run`. Its errors are classed by `effect`. */
  use<Result>(call: { run?: string; effect: boolean }, work: (client: Client) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

export function createSessions(server: Server, onToolsChanged: () => void): Sessions {
  const sessions = new Map<string | undefined, Session>();

  function forget(key: string | undefined, session: Session): void {
    clearTimeout(session.idle);
    if (sessions.get(key) === session) sessions.delete(key);
  }

  async function end(key: string | undefined, session: Session): Promise<void> {
    forget(key, session);
    session.stop.abort();
    await session.opening.then(({ close }) => close()).catch(() => undefined);
  }

  function open(key: string | undefined): Session {
    const stop = new AbortController();
    const opening = import('./connection.js').then(({ connect }) => connect(server, stop.signal));
    const session: Session = { opening, stop, calls: 0 };
    opening.then(
      ({ client }) => {
        client.onclose = () => forget(key, session);
        client.setNotificationHandler('notifications/tools/list_changed', onToolsChanged);
      },
      () => forget(key, session),
    );
    sessions.set(key, session);
    return session;
  }

  return {
    async use({ run, effect }, work) {
      const { failureOf, lostSession } = await import('./connection.js');
      const key = server.config.perRun ? run : undefined;
      const session = sessions.get(key) ?? open(key);
      const { client } = await session.opening;
      clearTimeout(session.idle);
      session.calls++;
      try {
        return await work(client);
      } catch (error) {
        if (lostSession(error)) forget(key, session);
        throw failureOf(error, server.name, effect);
      } finally {
        // Closing under another call would leave that call's outcome unknown.
        if (--session.calls === 0) {
          if (sessions.get(key) !== session) await end(key, session);
          else if (server.config.perRun) session.idle = setTimeout(end, IDLE_MS, key, session).unref();
        }
      }
    },
    async close() {
      await Promise.all([...sessions].map(([key, session]) => end(key, session)));
    },
  };
}
