import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { canonicalJson } from '../../../src/core/json.js';
import type { RequestKind } from '../../../src/core/requests.js';
import type { OpenRequest } from '../../../src/server/schemas.js';
import { path, post } from '../api.js';
import { plainTask } from '../format.js';
import { useAction, useApi } from '../hooks.js';
import { ArgumentFields, Arguments, Diff, editedArguments } from './arguments.js';
import { Badge, onFields, Problem, submitOnCtrlEnter, When } from './basics.js';

type Mode = 'choose' | 'edit' | 'reject' | 'answer';

const APPROVAL = { approve: 'Approve', reject: 'Reject', answer: '' };
const WORDS: Record<RequestKind, typeof APPROVAL & { badge: string; title(tool?: string): string }> = {
  approval: { ...APPROVAL, badge: 'Approval', title: (tool) => `Allow ${tool ?? 'this plan'}?` },
  question: { ...APPROVAL, answer: 'Your answer', badge: 'Question', title: () => 'The agent has a question' },
  handoff: { ...APPROVAL, answer: 'Your reply', badge: 'Hand-off', title: () => 'The agent asks you to take over' },
  'unknown-outcome': {
    badge: 'Unknown outcome',
    title: (tool) => `Did ${tool} take effect?`,
    approve: 'Run it again',
    reject: 'Leave it unknown',
    answer: 'What happened',
  },
};

/** A click that was meant for the card above must not decide the one that slides into its place. */
const SETTLE_MS = 600;

interface Props {
  open: OpenRequest;
  /** Names the run and links to it, for a card that is not on the run's own page. */
  link?: boolean;
  /** Its place in a list. */
  position?: number;
  onDecided(action: string): void;
}

export function RequestCard({ open, link, position, onDecided }: Props): VNode {
  const { run, refusal } = open;
  const route = path`/runs/${run.id}/requests/${open.request.id}`;
  // An index that was rebuilt holds masked numbers. Whoever decides must see, and edit, what will really be sent.
  const masked = !refusal && JSON.stringify(open.request).includes('***');
  const exact = useApi<OpenRequest>(masked ? route : undefined);
  const request = exact.data?.request ?? open.request;
  const words = WORDS[request.kind];
  const isCall = request.kind === 'approval' || request.kind === 'unknown-outcome';
  const [mode, setMode] = useState<Mode>(isCall ? 'choose' : 'answer');
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  const moved = useRef(false);

  useEffect(() => {
    if (moved.current) form.current?.querySelector<HTMLElement>('textarea, button')?.focus();
  }, [mode]);

  const placed = useRef({ position, at: 0 });
  if (placed.current.position !== position) placed.current = { position, at: Date.now() };

  const decide = (decision: () => { action: string; [field: string]: unknown }): void =>
    action.run(async () => {
      if (Date.now() - placed.current.at < SETTLE_MS)
        throw new Error('This request has just moved up. Read it, then choose again.');
      const body = decision();
      await post(route, body);
      onDecided(body.action);
    });

  const submit = onFields((fields) =>
    decide(() => {
      if (mode === 'answer') return { action: 'answer', text: fields.text };
      if (mode === 'reject') return { action: 'reject', reason: fields.text || undefined };
      const original = request.arguments ?? {};
      const edited = mode === 'edit' ? editedArguments(original, fields) : original;
      return { action: 'approve', arguments: canonicalJson(edited) === canonicalJson(original) ? undefined : edited };
    }),
  );

  const switchTo = (next: Mode, label: string): VNode => (
    <button
      type="button"
      onClick={() => {
        moved.current = true;
        setMode(next);
      }}
    >
      {label}
    </button>
  );
  const submitLabel = { choose: words.approve, edit: 'Approve with edits', reject: words.reject, answer: 'Send' }[mode];

  return (
    <article class="card request" aria-label={words.title(request.tool)}>
      <header>
        <h2>{words.title(request.tool)}</h2>
        <Badge kind="waiting">{words.badge}</Badge>
      </header>
      <p class="muted">
        {link ? <a href={path`#/runs/${run.id}`}>{run.agent}</a> : run.agent}
        {run.user && ` for ${run.user}`} · asked <When at={request.openedAt} />
        {request.expiresAt && [' · expires ', <When key="expiry" at={request.expiresAt} />]}
      </p>
      {run.task && <p class="task">Task: {plainTask(run.task)}</p>}
      {request.why && <blockquote class="text">{request.why}</blockquote>}
      {request.question && <p class="text question">{request.question}</p>}
      <form ref={form} onSubmit={submit} class="stack">
        {mode !== 'edit' && request.diff && <Diff text={request.diff} />}
        {mode === 'edit' && <ArgumentFields of={request.arguments ?? {}} />}
        {mode !== 'edit' && isCall && request.arguments && (
          <details open={!request.diff}>
            <summary>Exact arguments</summary>
            <Arguments of={request.arguments} />
          </details>
        )}
        {!refusal && request.options && (
          <div class="options">
            {request.options.map((text) => (
              <button key={text} type="button" onClick={() => decide(() => ({ action: 'answer', text }))}>
                {text}
              </button>
            ))}
          </div>
        )}
        {!refusal && (mode === 'answer' || mode === 'reject') && (
          <label>
            {mode === 'answer' ? words.answer : 'Reason (the agent will read it)'}
            <textarea name="text" rows={2} required={mode === 'answer'} onKeyDown={submitOnCtrlEnter} />
          </label>
        )}
        <Problem message={action.error ?? exact.error?.message} />
        {refusal ? (
          <p class="muted">{refusal}</p>
        ) : (
          <div class="buttons">
            <button
              type="submit"
              class={mode === 'reject' ? 'danger' : 'primary'}
              aria-busy={action.busy}
              disabled={masked && !exact.data}
            >
              {submitLabel}
            </button>
            {mode === 'choose' && request.kind === 'approval' && (!masked || exact.data) && switchTo('edit', 'Edit')}
            {mode === 'choose' && request.kind === 'unknown-outcome' && switchTo('answer', 'Say what happened')}
            {mode === 'choose' && switchTo('reject', words.reject)}
            {mode !== 'choose' && isCall && switchTo('choose', 'Back')}
          </div>
        )}
      </form>
    </article>
  );
}
