import { render, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { hasRole, readsRuns } from '../../src/server/access.js';
import type { Inbox, Me } from '../../src/server/schemas.js';
import { send, storedToken, storeToken } from './api.js';
import { currentPlace, type Loaded, type Place, useAction, useApi, useWindowEvent } from './hooks.js';
import { BatchesPage } from './pages/batches.js';
import { InboxPage, RequestPage } from './pages/inbox.js';
import { NewRunPage } from './pages/new-run.js';
import { RunPage } from './pages/run.js';
import { RunsPage } from './pages/runs.js';
import { StatsPage } from './pages/stats.js';
import { Await, Empty, Heading, onFields, Problem } from './parts/basics.js';
import './styles/index.css';

function SignIn(): VNode {
  const action = useAction();
  const submit = onFields(({ token = '' }) =>
    action.run(async () => {
      const headers = { authorization: `Bearer ${token.trim().replace(/[^ -~]/g, '?')}` };
      await send('/me', { headers }).catch((error) => {
        throw error.status === 401 ? new Error('This server does not know that token.') : error;
      });
      storeToken(token.trim());
    }),
  );
  return (
    <main class="signin">
      <form class="card" onSubmit={submit}>
        <Heading title="Sign in to Errand" />
        <p class="muted">Paste the token that you were given, or open the link that the server printed at its start.</p>
        <label>
          Token
          <input type="password" name="token" autocomplete="current-password" required />
        </label>
        <Problem message={action.error} />
        <button type="submit" class="primary" aria-busy={action.busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}

function pageAt({ segments: [, first, second], query }: Place, section: string, me: Me, inbox: Loaded<Inbox>): VNode {
  switch (section) {
    case 'inbox':
      if (first && second) return <RequestPage key={first + second} runId={first} requestId={second} me={me} />;
      return <InboxPage inbox={inbox} me={me} />;
    case 'runs':
      return first ? <RunPage key={first} id={first} me={me} /> : <RunsPage query={query} />;
    case 'new':
      return <NewRunPage chosen={first} />;
    case 'batches':
      return <BatchesPage />;
    case 'stats':
      return <StatsPage query={query} />;
    default:
      return <Empty title="There is no such page" />;
  }
}

function Console({ me, place }: { me: Me; place: Place }): VNode {
  const inbox = useApi<Inbox>('/inbox', 2000);
  const section = place.segments[0] || (hasRole(me, 'approve') || !readsRuns(me) ? 'inbox' : 'runs');
  const tabs = [
    { to: 'inbox', label: 'Inbox', offered: true, count: inbox.data?.decidable },
    { to: 'runs', label: 'Runs', offered: readsRuns(me) },
    { to: 'new', label: 'New run', offered: hasRole(me, 'start') },
    { to: 'batches', label: 'Batches', offered: hasRole(me, 'view') },
    { to: 'stats', label: 'Statistics', offered: hasRole(me, 'view') },
  ].filter(({ offered }) => offered);
  const signOut = async (): Promise<void> => {
    if (me.codec) await send('/codec/pass', { method: 'DELETE' }).catch(() => undefined);
    storeToken(null);
  };
  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width={24} height={24} /> Errand
        </a>
        <nav aria-label="Sections">
          {tabs.map(({ to, label, count }) => (
            <a key={to} href={`#/${to}`} aria-current={to === section ? 'page' : undefined}>
              {label}
              {count ? <span class="count">{count}</span> : null}
            </a>
          ))}
        </nav>
        <span class="muted who">{me.name}</span>
        <button type="button" class="small" onClick={signOut}>
          Sign out
        </button>
      </header>
      <main>{pageAt(place, section, me, inbox)}</main>
    </>
  );
}

function SignedIn({ place }: { place: Place }): VNode {
  const me = useApi<Me>('/me');
  if (me.error?.status === 401) return <SignIn />;
  return <Await loaded={me}>{(data) => <Console me={data} place={place} />}</Await>;
}

/** A sign-in link carries its token in the fragment, which no server or log sees. It leaves the address bar at once. */
function arrive(): Place {
  const token = currentPlace().query.get('token');
  if (token) {
    history.replaceState(null, '', '#/');
    storeToken(token);
  }
  return currentPlace();
}

function App(): VNode {
  const [place, setPlace] = useState(arrive);
  const [token, setToken] = useState(storedToken);
  useWindowEvent('hashchange', () => {
    const next = arrive();
    if (next.segments.join() !== place.segments.join()) scrollTo(0, 0);
    setPlace(next);
  });
  useWindowEvent('signin', () => setToken(storedToken()));
  useWindowEvent('storage', () => setToken(storedToken()));
  return token ? <SignedIn key={token} place={place} /> : <SignIn />;
}

render(<App />, document.body);
