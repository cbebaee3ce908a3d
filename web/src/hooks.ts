import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../src/core/text.js';
import { get, type Refusal } from './api.js';

export interface Loaded<T> {
  data?: T;
  error?: Refusal;
  reload(): void;
}

/** Loads `route`, and again `everyMs` while the tab is in view. An error leaves the last data in place. */
export function useApi<T>(route: string | undefined, everyMs?: number): Loaded<T> {
  const [state, setState] = useState<{ route?: string; data?: T; error?: Refusal }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    if (!route) return;
    let current = true;
    let timer: number | undefined;
    const later = (ms: number): void => {
      if (current) timer = window.setTimeout(() => (document.hidden ? later(500) : void load()), ms);
    };
    const load = async (): Promise<void> => {
      try {
        const data = await get<T>(route);
        if (current) setState({ route, data });
        if (everyMs) later(everyMs);
      } catch (caught) {
        const error = caught as Refusal;
        if (current) setState((last) => ({ route, data: last.route === route ? last.data : undefined, error }));
        if (!(error.status < 500)) later(1500);
      }
    };
    void load();
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [route, everyMs, round]);
  return { ...(state.route === route ? state : {}), reload: () => setRound((last) => last + 1) };
}

export interface Action {
  busy: boolean;
  error?: string;
  run(work: () => Promise<unknown>): void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const run = (work: () => Promise<unknown>): void => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error: messageOf(error) }),
    );
  };
  return { ...state, run };
}

export interface Place {
  segments: string[];
  query: URLSearchParams;
}

export function currentPlace(): Place {
  const [route = '', query] = location.hash.slice(2).split('?');
  try {
    return { segments: route.split('/').map(decodeURIComponent), query: new URLSearchParams(query) };
  } catch {
    return { segments: [route], query: new URLSearchParams() };
  }
}

export function useWindowEvent(name: string, listener: () => void): void {
  useEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  }, [name, listener]);
}
