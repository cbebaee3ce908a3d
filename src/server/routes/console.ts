import { readFile } from 'node:fs/promises';
import { etag } from 'hono/etag';
import type { Api } from './operation.js';

// The same folder from dist/server/routes/ and from src/server/routes/.
const BUILT = new URL('../../../dist/web/', import.meta.url);

const ASSETS = [
  { path: '/', file: 'index.html', type: 'text/html' },
  { path: '/console.js', file: 'console.js', type: 'text/javascript' },
  { path: '/console.css', file: 'console.css', type: 'text/css' },
  { path: '/icon.svg', file: 'icon.svg', type: 'image/svg+xml' },
];

/** Nothing loads from elsewhere, and the browser itself refuses to turn any string into markup or script. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

/** The console's files hold no data, so they need no token. */
export function addConsoleRoutes(app: Api): void {
  for (const { path, file, type } of ASSETS) {
    app.get(path, etag(), async (c) =>
      c.body(await readFile(new URL(file, BUILT), 'utf8'), 200, {
        'Content-Type': `${type}; charset=utf-8`,
        'Content-Security-Policy': POLICY,
        'Cache-Control': 'no-cache',
      }),
    );
  }
}
