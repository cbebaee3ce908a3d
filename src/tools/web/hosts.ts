// Which URLs an entry of `allow.hosts` or `credentials` stands for.
import { ToolError } from '../errors.js';

interface HostPattern {
  protocol?: string;
  /** `*`, `*.example.com`, or a name or address as `URL` spells it. */
  host: string;
  port?: number;
}

export function hostOf(url: URL): string {
  return url.hostname.replace(/\.$/, '');
}

/** Reads `host`, `host:port`, `*.domain` or `*`, with an optional scheme. Anything else, such as a path, is no host. */
export function parseHost(entry: string): HostPattern | undefined {
  const match = /^(?:(https?:)\/\/)?(\*|(\*\.)?(\[[\da-f:.]+\]|[^\s/:@*?#\\]+))(?::(\d{1,5}))?\/?$/i.exec(entry.trim());
  if (!match) return undefined;
  const [, protocol, , wildcard = '', name, port] = match;
  if (name !== undefined && !URL.canParse(`http://${name}`)) return undefined;
  return {
    protocol: protocol?.toLowerCase(),
    host: name === undefined ? '*' : wildcard + hostOf(new URL(`http://${name}`)),
    port: port === undefined ? undefined : Number(port),
  };
}

/** Whether `wide` reaches all that `narrow` does. No wildcard includes a name, which may lead to a private address. */
export function includesHost(wide: string, narrow: string): boolean {
  const [outer, inner] = [parseHost(wide), parseHost(narrow)];
  if (!outer || !inner) return false;
  const wildcards = outer.host.startsWith('*') && inner.host.startsWith('*');
  return (
    (wildcards ? inner.host.endsWith(outer.host.slice(1)) : inner.host === outer.host) &&
    (outer.protocol ?? inner.protocol) === inner.protocol &&
    (outer.port ?? inner.port) === inner.port
  );
}

export type Listing = 'name' | 'wildcard';

export function matchHost(entry: string, url: URL): Listing | undefined {
  const pattern = parseHost(entry);
  if (!pattern || (pattern.protocol && pattern.protocol !== url.protocol)) return undefined;
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  if (pattern.port !== undefined && pattern.port !== port) return undefined;
  const host = hostOf(url);
  if (!pattern.host.startsWith('*')) return pattern.host === host ? 'name' : undefined;
  return host.endsWith(pattern.host.slice(1)) ? 'wildcard' : undefined;
}

/** How `hosts` lists the URL's host. Throws when it does not. */
export function requireListed(url: URL, hosts: readonly string[]): Listing {
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw new ToolError(`Only http and https URLs can be used, not ${url.protocol}`);
  }
  if (url.username || url.password) {
    throw new ToolError('A URL may not hold a user name or password.', {
      next: 'leave them out. Credentials are added from the configuration.',
    });
  }
  const listings = hosts.map((entry) => matchHost(entry, url));
  if (listings.includes('name')) return 'name';
  if (listings.includes('wildcard')) return 'wildcard';
  const malformed = hosts.find((entry) => !parseHost(entry));
  throw new ToolError(`This agent may not reach ${url.host}.`, {
    cause: malformed
      ? `"${malformed}" in allow.hosts is not a host; entries look like example.com, *.example.com or localhost:8080.`
      : "it is not in the agent's allow.hosts.",
    next: hosts.length > 0 ? `use one of: ${hosts.join(', ')}.` : 'tell the user that this host is needed.',
  });
}
