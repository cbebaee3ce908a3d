import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { readsRuns } from '../../../src/server/access.js';
import type { Inbox, Me, OpenRequest } from '../../../src/server/schemas.js';
import { path } from '../api.js';
import { count } from '../format.js';
import { type Loaded, useApi } from '../hooks.js';
import { Await, Empty, Heading } from '../parts/basics.js';
import { RequestCard } from '../parts/request-card.js';

const CONFIRMED: Record<string, string> = { approve: 'Approved', reject: 'Rejected', answer: 'Answered' };

function keyOf({ run, request }: OpenRequest): string {
  return `${run.id} ${request.id}`;
}

export function InboxPage({ inbox, me }: { inbox: Loaded<Inbox>; me: Me }): VNode {
  // The index may still list a request for a moment after it was decided.
  const [decided, setDecided] = useState<string[]>([]);
  const [notice, setNotice] = useState('');
  const onDecided = (open: OpenRequest, action: string): void => {
    setDecided((keys) => [...keys, keyOf(open)]);
    setNotice(`${CONFIRMED[action]}. ${open.run.agent} carries on.`);
    document.querySelector('h1')?.focus();
    inbox.reload();
  };
  return (
    <div class="narrow stack">
      <Heading title="Inbox">
        <span class="muted" role="status">
          {notice}
        </span>
      </Heading>
      <Await loaded={inbox}>
        {({ requests, total }) => {
          const open = requests.filter((item) => !decided.includes(keyOf(item)));
          return [
            open.length === 0 && (
              <Empty key="empty" title="Nothing is waiting for you">
                When an agent needs an approval or an answer, it shows here.
              </Empty>
            ),
            open.map((item, position) => (
              <RequestCard
                key={keyOf(item)}
                open={item}
                position={position}
                link={readsRuns(me)}
                onDecided={(as) => onDecided(item, as)}
              />
            )),
            total > requests.length && (
              <p key="more" class="muted">
                {count(total - requests.length)} more follow as these are decided.
              </p>
            ),
          ];
        }}
      </Await>
    </div>
  );
}

/** Where a notification leads. */
export function RequestPage({ runId, requestId, me }: { runId: string; requestId: string; me: Me }): VNode {
  const loaded = useApi<OpenRequest>(path`/runs/${runId}/requests/${requestId}`);
  const [action, setAction] = useState<string>();
  const done = action ? CONFIRMED[action] : loaded.error?.status === 404 && 'This request is not open';
  return (
    <div class="narrow stack">
      <Heading title="Request" />
      {done ? (
        <Empty title={done}>
          {action ? 'The agent carries on. ' : 'It was decided or has expired, or it is not yours to see. '}
          {readsRuns(me) ? <a href={path`#/runs/${runId}`}>See the run</a> : <a href="#/inbox">Go to the inbox</a>}
        </Empty>
      ) : (
        <Await loaded={loaded}>
          {(open) => <RequestCard open={open} link={readsRuns(me)} onDecided={setAction} />}
        </Await>
      )}
    </div>
  );
}
