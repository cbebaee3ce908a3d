// The token travels in a header and never in a cookie, which every other port of this host would be sent too.
const TOKEN_KEY = 'errand.token';

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function storedToken(): string | null {
  return localStorage.getItem(TOKEN_KEY);
}

export function storeToken(token: string | null): void {
  if (token) localStorage.setItem(TOKEN_KEY, token);
  else localStorage.removeItem(TOKEN_KEY);
  dispatchEvent(new Event('signin'));
}

/** A template tag that escapes each value as one segment of a path. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function withQuery(base: string, values: Record<string, string | undefined>): string {
  const query = new URLSearchParams(Object.entries(values).flatMap(([key, value]) => (value ? [[key, value]] : [])));
  return String(query) ? `${base}?${query}` : base;
}

/** Addresses are relative, so the console also works under a path of a proxy. */
export async function send(route: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${storedToken()}`, ...init.headers };
  const response = await fetch(`api${route}`, { ...init, headers }).catch(() => {
    throw new Refusal(503, 'The server cannot be reached.');
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => undefined);
  const { field, message = `The server answered ${response.status}.` } = body?.error ?? {};
  // A field's name means nothing to someone who sees a form.
  const words: string = message.replace(`${field}: `, '');
  throw new Refusal(response.status, words.charAt(0).toUpperCase() + words.slice(1));
}

export async function get<T>(route: string): Promise<T> {
  return (await send(route)).json();
}

export async function post<T>(route: string, body: unknown = {}, headers: Record<string, string> = {}): Promise<T> {
  const init = {
    method: 'POST',
    body: JSON.stringify(body),
    headers: { 'content-type': 'application/json', ...headers },
  };
  return (await send(route, init)).json();
}
