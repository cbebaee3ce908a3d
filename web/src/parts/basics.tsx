import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { fromNow, sentenceCase } from '../format.js';
import type { Loaded } from '../hooks.js';

/** Takes the focus when its page opens, as a page load would, so that keyboards and screen readers start there. */
export function Heading({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Errand`;
  }, [title]);
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  return (
    <div class="heading">
      <h1 tabIndex={-1} ref={heading}>
        {title}
      </h1>
      {children}
    </div>
  );
}

export function Badge({ kind, children }: { kind: string; children?: ComponentChildren }): VNode {
  return <span class={`badge ${kind}`}>{children ?? sentenceCase(kind)}</span>;
}

export function When({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {fromNow(at)}
    </time>
  );
}

export function Problem({ message }: { message?: string }): VNode | null {
  return message ? (
    <p class="problem" role="alert">
      {message}
    </p>
  ) : null;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="card empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children(data: T): ComponentChildren }): VNode {
  return (
    <>
      <Problem message={loaded.error?.message} />
      {loaded.data ? children(loaded.data) : !loaded.error && <p class="muted">Loading…</p>}
    </>
  );
}

export function Panel({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** Leaves out the facts that have no value. */
export function Facts({ of, tiles }: { of: Record<string, ComponentChildren>; tiles?: boolean }): VNode {
  return (
    <dl class={tiles ? 'tiles' : 'facts'}>
      {Object.entries(of).map(
        ([name, value]) =>
          value !== undefined && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Choice(props: {
  label: string;
  value: string;
  options: [value: string, text: string][];
  onChange(value: string): void;
}): VNode {
  return (
    <label>
      {props.label}
      <select value={props.value} onChange={(event) => props.onChange(event.currentTarget.value)}>
        {props.options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** A form's submit handler, given the form's fields as text. */
export function onFields(handle: (fields: Record<string, string>, form: HTMLFormElement) => void) {
  return (event: Event): void => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    handle(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])), form);
  };
}

/** Ctrl+Enter in a text area sends its form. */
export function submitOnCtrlEnter(event: KeyboardEvent): void {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
    (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
  }
}
