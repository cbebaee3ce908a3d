import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { CheckResult, RunResult } from '../../../src/core/run.js';
import type { Me, RunView } from '../../../src/server/schemas.js';
import { path, post } from '../api.js';
import { count, dollars, formatDuration, sentenceCase } from '../format.js';
import { useAction, useApi } from '../hooks.js';
import { Await, Badge, Facts, Heading, onFields, Panel, Problem, submitOnCtrlEnter, When } from '../parts/basics.js';
import { Markdown } from '../parts/markdown.js';
import { OutputFiles, picturesOf } from '../parts/output-files.js';
import { RequestCard } from '../parts/request-card.js';
import { Timeline } from '../parts/timeline.js';
import { type Followed, useRunEvents } from '../run-events.js';

function Controls({ run, chat }: { run: RunView; chat?: boolean }): VNode {
  const action = useAction();
  const button = (verb: string, label: string, question?: string): VNode => (
    <button
      type="button"
      onClick={() => (!question || confirm(question)) && action.run(() => post(path`/runs/${run.id}/${verb}`))}
    >
      {label}
    </button>
  );
  return (
    <div class="buttons controls">
      <Problem message={action.error} />
      {run.state === 'paused' ? button('resume', 'Resume') : button('pause', 'Pause')}
      {chat && button('end', 'End chat')}
      {button('cancel', 'Cancel run', 'Cancel this run? What it has done so far stays done.')}
    </div>
  );
}

function TalkBox({ id }: { id: string }): VNode {
  const action = useAction();
  const [sent, setSent] = useState(false);
  const submit = onFields(({ text }, form) =>
    action.run(async () => {
      await post(path`/runs/${id}/say`, { text });
      form.reset();
      setSent(true);
    }),
  );
  return (
    <form class="stack talk" onSubmit={submit}>
      <label>
        Say something to the agent
        <textarea name="text" rows={2} required onKeyDown={submitOnCtrlEnter} onInput={() => setSent(false)} />
      </label>
      <Problem message={action.error} />
      <div class="buttons">
        <button type="submit" aria-busy={action.busy}>
          Send message
        </button>
        <span class="muted" role="status">
          {sent && 'Sent. The agent reads it at its next step.'}
        </span>
      </div>
    </form>
  );
}

function Ticks({ items }: { items: { text: string; note?: string; tone: 'good' | 'bad' | 'open' }[] }): VNode {
  const marks = { good: ['✓', 'Done'], bad: ['✕', 'Not done'], open: ['○', 'Open'] };
  return (
    <ul class="ticks">
      {items.map(({ text, note, tone }, index) => (
        <li key={index}>
          <span class={tone} role="img" aria-label={marks[tone][1]}>
            {marks[tone][0]}
          </span>
          <div>
            {text}
            {note && <div class="muted">{note}</div>}
          </div>
        </li>
      ))}
    </ul>
  );
}

function Summary({ run, checks }: { run: RunView; checks: CheckResult[] }): VNode {
  const { usage, plan, result } = run;
  return (
    <aside class="stack">
      <Panel title="Details">
        <Facts
          of={{
            'Started by': run.user,
            Started: <When at={run.startedAt} />,
            Took: run.closedAt && formatDuration(Date.parse(run.closedAt) - Date.parse(run.startedAt)),
            Steps: count(usage.steps),
            'Tool calls': count(usage.toolCalls),
            Tokens: count(usage.inputTokens + usage.outputTokens),
            Cost: dollars(usage.costUsd),
          }}
        />
        {run.temporalUrl && (
          <a href={run.temporalUrl} target="_blank" rel="noreferrer">
            Full history in Temporal
          </a>
        )}
      </Panel>
      {plan && (
        <Panel title="Plan">
          <Ticks items={plan.map(({ text, done }) => ({ text, tone: done ? 'good' : 'open' }))} />
        </Panel>
      )}
      {checks.length > 0 && (
        <Panel title="Checks">
          <Ticks
            items={checks.map(({ name, passed, by, message }) => ({
              text: name,
              note: (!passed && message) || `Checked by ${by === 'code' ? 'code' : 'a model'}`,
              tone: passed ? 'good' : 'bad',
            }))}
          />
        </Panel>
      )}
      {result && result.effects.length > 0 && (
        <Panel title="Effects">
          <Ticks
            items={result.effects.map(({ tool, outcome, by, note }) => ({
              text: tool,
              note: [sentenceCase(outcome), by && `decided by ${by}`, note].filter(Boolean).join(' · '),
              tone: outcome === 'done' ? 'good' : 'bad',
            }))}
          />
        </Panel>
      )}
    </aside>
  );
}

function Verdict({ result }: { result: RunResult }): VNode {
  if (result.status !== 'completed') return <Badge kind="pending">Draft</Badge>;
  return result.verified ? <Badge kind="completed">Verified</Badge> : <Badge kind="pending">Unchecked</Badge>;
}

function RunBody({ run, followed, reload }: { run: RunView; followed: Followed; reload(): void }): VNode {
  const { events } = followed;
  const { result } = run;
  const [marked, setMarked] = useState<{ step: number }>();
  const checked = events.findLast((event) => event.type === 'checks');
  const started = events.find((event) => event.type === 'started');

  const listing = useApi<{ files: string[] }>(path`/runs/${run.id}/files`, result ? undefined : 3000);
  useEffect(listing.reload, [checked?.seq]);
  const files = listing.data?.files ?? [];
  const citations = checked?.citations ?? [];
  const onCitation = (step: number): void => setMarked({ step });
  const steerable = run.steerable && !result;

  return (
    <>
      <Heading title={run.agent}>
        <span role="status">
          <Badge kind={run.state} />
        </span>
        {steerable && <Controls run={run} chat={started?.chat} />}
      </Heading>
      <p class="muted subheading">
        <span class="mono">{run.id}</span>
        {started?.parent && [
          ' · ',
          <a key="parent" href={path`#/runs/${started.parent}`}>
            parent run
          </a>,
        ]}
        {run.state === 'pending' && ' · No worker has taken this run yet.'}
        {['waiting', 'retrying'].includes(run.state) && run.requests.length === 0 && run.detail && ` · ${run.detail}`}
      </p>
      <div class="columns">
        <div class="stack">
          {run.requests.map((open, position) => (
            <RequestCard key={open.request.id} open={open} position={position} onDecided={reload} />
          ))}
          {result?.status === 'failed' && <Problem message={result.message ?? sentenceCase(result.reason)} />}
          {result?.answer && (
            <section class="card" aria-label="Answer">
              <header>
                <h2>Answer</h2>
                <Verdict result={result} />
              </header>
              {result.output === undefined ? (
                <Markdown
                  text={result.answer}
                  citations={citations.filter(({ where }) => where === 'answer')}
                  onCitation={onCitation}
                  image={picturesOf(run.id, files)}
                />
              ) : (
                <pre>{JSON.stringify(result.output, null, 2)}</pre>
              )}
            </section>
          )}
          <OutputFiles
            runId={run.id}
            files={files}
            citations={citations}
            onCitation={onCitation}
            version={events.findLast((event) => event.type === 'tool')?.seq ?? 0}
          />
        </div>
        <Summary run={run} checks={result?.checks ?? checked?.checks ?? []} />
        <Panel title="Timeline">
          <Timeline followed={followed} marked={marked} />
          {steerable && <TalkBox id={run.id} />}
        </Panel>
      </div>
    </>
  );
}

/** However fast events come, the run itself is read again at most this often. */
const REFRESH_MS = 250;

export function RunPage({ id, me }: { id: string; me: Me }): VNode {
  const followed = useRunEvents(id);
  // A sub-agent's request opens and closes with no event in this run.
  const delegates = followed.link !== 'closed' && followed.events.some(({ type }) => type === 'child');
  const loaded = useApi<RunView>(path`/runs/${id}`, delegates ? 2000 : undefined);
  const [seen, setSeen] = useState(0);
  const stale = followed.events.length !== seen;
  useEffect(() => {
    if (!stale) return;
    const timer = setTimeout(() => {
      setSeen(followed.events.length);
      loaded.reload();
    }, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [stale, seen]);
  // Temporal's UI can read an encrypted run only with the cookie that this asks for.
  useEffect(() => {
    if (me.codec) post('/codec/pass').catch(() => undefined);
  }, [me.codec]);

  return (
    <>
      {followed.link === 'lost' && (
        <p class="toast" role="status">
          Connection lost. Reconnecting…
        </p>
      )}
      <Await loaded={loaded}>{(run) => <RunBody run={run} followed={followed} reload={loaded.reload} />}</Await>
    </>
  );
}
