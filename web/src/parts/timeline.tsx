import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { JsonObject } from '../../../src/core/json.js';
import { oneLine } from '../../../src/core/text.js';
import type { RunEvent } from '../../../src/core/trace.js';
import { path } from '../api.js';
import { count, formatDuration, plainTask } from '../format.js';
import type { Followed } from '../run-events.js';
import { Arguments } from './arguments.js';
import { Markdown } from './markdown.js';

const PAGE_STEPS = 60;
const DECIDED = {
  approve: 'Approved',
  reject: 'Rejected',
  answer: 'Answered',
  expired: 'Expired',
  withdrawn: 'Withdrawn',
};

function Line({ tone = '', children }: { tone?: string; children: ComponentChildren }): VNode {
  return <div class={`line text ${tone}`}>{children}</div>;
}

function readable(text: string): string {
  // Parsing would round a long number, and this is where people come to check one.
  if (/\d{16}/.test(text)) return text;
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

function ToolCall(props: { event: RunEvent & { type: 'tool' }; args?: JsonObject; open: boolean }): VNode {
  const { event, args } = props;
  return (
    <details class={`call ${event.ok ? '' : 'bad'}`} open={props.open}>
      <summary>
        <code>{event.tool}</code>
        <span class="preview">{event.ok ? oneLine(event.text, 140) : `Failed: ${oneLine(event.text, 140)}`}</span>
        <span class="muted">{formatDuration(event.ms)}</span>
      </summary>
      {args && <Arguments of={args} />}
      <pre>{readable(event.text)}</pre>
      {event.stored && <p class="muted">A preview of {count(event.stored.bytes)} bytes that are stored whole.</p>}
    </details>
  );
}

function entry(event: RunEvent, step: RunEvent[], open: boolean): ComponentChildren {
  switch (event.type) {
    case 'started':
      return <Line>{plainTask(event.task)}</Line>;
    case 'model':
      return (
        event.text &&
        (event.outcome === 'reply' ? <Markdown text={event.text} /> : <Line tone="warn">{event.text}</Line>)
      );
    case 'tool': {
      const calls = step.flatMap((other) => (other.type === 'model' ? other.calls : []));
      const asked = calls.find((call) => call.id === event.callId)?.arguments;
      // After an edit these are not what ran; the decision above shows those.
      const edited = step.some((other) => other.type === 'decision' && other.edited && other.tool === event.tool);
      return <ToolCall event={event} args={edited ? undefined : asked} open={open} />;
    }
    case 'fault':
      return <Line tone="warn">{`${event.name} failed (attempt ${event.attempt}): ${event.message}`}</Line>;
    case 'request':
      return <Line tone="muted">Asked a person: {event.request.question ?? `allow ${event.request.tool}?`}</Line>;
    case 'decision':
      return (
        <Line tone={event.action === 'approve' || event.action === 'answer' ? 'person' : 'warn'}>
          <strong>{DECIDED[event.action]}</strong>
          {event.edited && ' with edits'}
          {event.by && ` by ${event.by}`}
          {event.identity && <span class="muted"> ({event.identity})</span>}
          {event.text && `: ${event.text}`}
          {event.edited && event.arguments && <Arguments of={event.arguments} />}
        </Line>
      );
    case 'said':
      return (
        <Line tone="person">
          <strong>{event.by ?? 'A person'}:</strong> {event.text}
        </Line>
      );
    case 'state':
      return event.state === 'paused' && <Line tone="muted">Paused.</Line>;
    case 'child':
      return (
        <Line>
          Started the sub-agent <a href={path`#/runs/${event.childId}`}>{event.agent}</a>.
        </Line>
      );
    case 'summary':
      return (
        <details class="call">
          <summary>Summarised {count(event.replaced)} earlier messages</summary>
          <pre>{event.text}</pre>
        </details>
      );
    case 'checks': {
      const failures = event.checks.filter(({ passed }) => !passed).map(({ name, message }) => message ?? name);
      if (event.passed) return event.checks.length > 0 && <Line tone="good">All checks passed.</Line>;
      return <Line tone="warn">Checks failed: {failures.join('\n')}</Line>;
    }
    default:
      return null;
  }
}

function Step({
  number,
  events,
  marked,
  children,
}: {
  number: number;
  events: RunEvent[];
  marked: boolean;
  children?: ComponentChildren;
}): VNode {
  const model = events.findLast((event) => event.type === 'model');
  return (
    <li id={`step-${number}`} class={marked ? 'marked' : ''} tabIndex={-1}>
      <h3>
        {number === 0 ? 'Task' : `Step ${number}`}
        {model && (
          <span class="muted">
            {formatDuration(model.ms)} · {count(model.usage.inputTokens + model.usage.outputTokens)} tokens
          </span>
        )}
      </h3>
      {events.map((event) => entry(event, events, marked))}
      {children}
    </li>
  );
}

/** `marked` is a new object for each click, so that the same step can be gone to twice. */
export function Timeline({ followed, marked }: { followed: Followed; marked?: { step: number } }): VNode {
  const { events, draft } = followed;
  const [pages, setPages] = useState(1);
  const steps = new Map<number, RunEvent[]>();
  for (const event of events) steps.set(event.step, [...(steps.get(event.step) ?? []), event]);
  if (draft && !steps.has(draft.step)) steps.set(draft.step, []);
  const first = steps.size - pages * PAGE_STEPS;
  const shown = [...steps].filter(([number], index) => index >= first || number === marked?.step);

  useEffect(() => {
    const element = marked && document.getElementById(`step-${marked.step}`);
    element?.focus({ preventScroll: true });
    element?.scrollIntoView({ block: 'center' });
  }, [marked]);

  return (
    <>
      {first > 0 && (
        <button type="button" onClick={() => setPages(pages + 1)}>
          Show earlier steps ({count(first)})
        </button>
      )}
      <ol class="timeline">
        {shown.map(([number, ofStep]) => (
          <Step key={number} number={number} events={ofStep} marked={number === marked?.step}>
            {draft?.step === number && <Line tone="draft">{draft.text}</Line>}
          </Step>
        ))}
      </ol>
    </>
  );
}
