import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { credentialsSchema } from '../../../src/tools/web/config.js';
import { webTools } from '../../../src/tools/web/index.js';
import { caller, failed, folder, serve, variable } from '../commands/project.js';

/** Every name leads to this machine. */
const resolver = async () => [{ address: '127.0.0.1', family: 4 }];

function web(hosts, credentials = {}, env = {}) {
  const root = folder();
  return { root, ...caller(root, webTools(credentialsSchema.parse(credentials), env, resolver), { hosts }) };
}
const reply = (body, type = 'application/json', status = 200, headers = {}) =>
  serve((_request, response) => response.writeHead(status, { 'content-type': type, ...headers }).end(body));
const redirect = (location, status = 302) => reply('', 'text/plain', status, { location });
const post = (url) => ({ url, method: 'POST', body: { text: 'hi' } });

describe('reading', () => {
  test('a compressed page in a legacy encoding comes back as text with its table', async () => {
    const html = '<script>hidden()</script><table><tr><th>商品<th>Price<tr><td>茶<td>4.50</table>';
    const site = await reply(gzipSync(iconv.encode(html, 'gbk')), 'text/html; charset="GBK"', 200, {
      'content-encoding': 'gzip',
    });
    const { value } = await web([site.host]).run('fetch_url', { url: site.url });
    expect(value.text).toBe('| 商品 | Price |\n| 茶 | 4.50 |');
  });

  test.each([
    ['iso-8859-2', 'iso-8859-2', 'Łódź'],
    ['iso-8859-1', 'windows-1252', '4 €'],
    ['no-such-charset', 'utf-8', 'Łódź'],
  ])('a page that declares %s itself is read as a browser reads it', async (label, encoding, text) => {
    const site = await reply(iconv.encode(`<meta charset="${label}"><p>${text}`, encoding), 'text/html');
    expect((await web([site.host]).run('fetch_url', { url: site.url })).value.text).toBe(text);
  });

  test('a PDF comes back as text', async () => {
    const pdf = `%PDF-1.4
      1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
      2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
      3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 4 0 R
        /Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
      4 0 obj <</Length 39>> stream\nBT /F 12 Tf 10 100 Td (Tea costs 4) Tj ET\nendstream endobj
      trailer <</Root 1 0 R>>`;
    const site = await reply(pdf, 'application/pdf');
    expect((await web([site.host]).run('fetch_url', { url: site.url })).value.text).toContain('Tea costs 4');
  });

  test('JSON is parsed, unless that would round an id', async () => {
    const [small, large] = [await reply('{"rate":0.12345678901234566}'), await reply('{"id": 9007199254740993}')];
    const { run } = web(['127.0.0.1']);
    const { value } = await run('http_request', { url: small.url, query: { q: 'a&b' } });
    expect([value.json, small.requests[0].url]).toEqual([{ rate: 0.12345678901234566 }, '/?q=a%26b']);
    expect((await run('http_request', { url: large.url })).value.text).toContain('9007199254740993');
  });

  test('a binary file is not shown as text, and is saved only in the output folder', async () => {
    const site = await reply(Buffer.from([137, 0, 1]), 'image/png');
    const { run, root } = web([site.host]);
    expect(await run('fetch_url', { url: site.url })).toMatchObject(failed('saveAs'));
    const { value } = await run('fetch_url', { url: site.url, saveAs: 'a.png' });
    expect([...readFileSync(join(root, value.path))]).toEqual([137, 0, 1]);
    const allow = { hosts: [site.host], write: ['data'] };
    expect(await run('fetch_url', { url: site.url, saveAs: 'data/a.png' }, { allow })).toMatchObject(
      failed('output folder'),
    );
  });

  test('a response that unpacks past the limit is refused', async () => {
    const site = await reply(gzipSync(Buffer.alloc(21 * 2 ** 20)), 'text/plain', 200, { 'content-encoding': 'gzip' });
    expect(await web([site.host]).run('fetch_url', { url: site.url })).toMatchObject(failed('over 20 MB'));
  });
});

describe('hosts', () => {
  test('an unlisted host is refused before anybody is asked, and gets no request', async () => {
    const site = await reply('{}');
    const { run, inspect } = web(['listed.test']);
    expect(await inspect('http_request', post(site.url))).toMatchObject({ kind: 'invalid' });
    expect(await run('http_request', post(site.url))).toMatchObject(failed('allow.hosts'));
    expect(site.requests).toEqual([]);
  });

  test('each redirect is checked, and a loop ends', async () => {
    const other = await reply('{}');
    const [site, loop] = [await redirect(other.url), await redirect('/')];
    const { run } = web([site.host, loop.host]);
    expect(await run('fetch_url', { url: site.url })).toMatchObject(failed(`may not reach ${other.host}`));
    expect(other.requests).toEqual([]);
    expect(await run('fetch_url', { url: loop.url })).toMatchObject(failed('redirects more than 10'));
  });

  test('a name that leads to a private address connects only when it is listed exactly', async () => {
    const site = await reply('{}');
    const url = `http://app.example.test:${site.port}`;
    expect(await web(['app.example.test']).run('fetch_url', { url })).toMatchObject({ kind: 'done' });
    expect(await web(['*.example.test']).run('fetch_url', { url })).toMatchObject(failed('private address'));
    expect(site.requests).toHaveLength(1);
  });

  test('a header cannot change the host or the method, or add a line', async () => {
    const site = await reply('{}');
    for (const headers of [{ Host: 'other.test' }, { 'X-HTTP-Method-Override': 'DELETE' }, { a: 'b\r\nc: d' }]) {
      expect(await web([site.host]).run('http_request', { url: site.url, headers })).toMatchObject(failed('header'));
    }
    expect(site.requests).toEqual([]);
  });
});

describe('credentials', () => {
  const env = { TOKEN: 'token-1234567', KEY: 'key 123/4567', HOOK: '/services/hook-1234567' };

  test('they reach their host, and not the model when the host echoes them', async () => {
    const site = await serve((request, response) => response.end(JSON.stringify(request)));
    const credential = {
      basic: { user: 'me', password: variable('TOKEN') },
      query: { key: variable('KEY') },
      paths: { '/team': variable('HOOK') },
    };
    const { text } = await web([site.host], { [site.host]: credential }, env).run(
      'http_request',
      post(`${site.url}/team`),
    );
    const basic = btoa(`me:${env.TOKEN}`);
    expect(site.requests[0]).toMatchObject({
      url: `${env.HOOK}?key=key+123%2F4567`,
      headers: { authorization: `Basic ${basic}` },
    });
    expect(text).not.toContain('4567');
    expect(text).not.toContain(basic);
  });

  test('they follow a redirect within their origin, and not to another', async () => {
    const other = await reply('{}');
    const site = await serve(({ url }, response) =>
      response.writeHead(302, { location: url.startsWith('/a') ? '/b' : other.url + url }).end(),
    );
    const credential = { bearer: variable('TOKEN'), query: { key: variable('KEY') } };
    const { run } = web(['127.0.0.1'], { '127.0.0.1': credential }, env);
    await run('http_request', { url: `${site.url}/a`, headers: { 'x-session': 's-4567' } });
    expect(site.requests[1].headers.authorization).toBe(`Bearer ${env.TOKEN}`);
    expect(other.requests).toHaveLength(1);
    expect(JSON.stringify([other.requests[0].url, { ...other.requests[0].headers, host: '' }])).not.toContain('4567');
  });

  test('a missing variable is named before anybody is asked', async () => {
    const { inspect } = web(['a.test'], { 'a.test': { bearer: variable('TOKEN') } });
    expect((await inspect('http_request', post('https://a.test'))).message).toContain('TOKEN, which is not set');
  });
});

describe('what a failure says about the deed', () => {
  test('GET is a read, and POST a write that needs approval', async () => {
    const { inspect } = web(['a.test']);
    expect(await inspect('http_request', { url: 'https://a.test' })).toMatchObject({ effect: 'read', approval: false });
    expect(await inspect('http_request', post('https://a.test'))).toMatchObject({ effect: 'write', approval: true });
  });

  test.each([
    [404, {}, 'failed', 'failed'],
    [429, {}, 'retry', 'retry'],
    [429, { 'retry-after': '3600' }, 'failed', 'failed'],
    [500, {}, 'retry', 'unknown'],
    [504, {}, 'retry', 'unknown'],
  ])('status %i %o is "%s" for a GET and "%s" for a POST', async (status, headers, read, write) => {
    const site = await reply('{"error":"why"}', 'application/json', status, headers);
    const { run } = web([site.host]);
    expect(await run('http_request', { url: site.url })).toMatchObject({
      kind: read,
      message: expect.stringContaining('why'),
    });
    expect((await run('http_request', post(site.url))).kind).toBe(write);
  });

  test('a POST is unknown when the connection breaks after sending, and retried when there was none', async () => {
    const site = await serve((_request, response) => response.destroy());
    const { run } = web([site.host]);
    expect((await run('http_request', post(site.url))).kind).toBe('unknown');
    expect(site.requests).toMatchObject([{ body: '{"text":"hi"}', headers: { 'idempotency-key': 'key-1' } }]);
    expect((await run('fetch_url', { url: site.url })).kind).toBe('retry');
    await site.close();
    expect((await run('http_request', post(site.url))).kind).toBe('retry');
  });

  test('an accepted POST is done even when its body breaks off or it points to an unlisted host', async () => {
    const broken = await serve((_request, response) => response.writeHead(201).write('{', () => response.destroy()));
    const other = await reply('{}');
    const site = await redirect(other.url, 303);
    const { run } = web([broken.host, site.host]);
    expect((await run('http_request', post(broken.url))).value).toMatchObject({
      status: 201,
      note: expect.any(String),
    });
    expect((await run('http_request', post(site.url))).value).toMatchObject({ status: 303 });
    expect(other.requests).toEqual([]);
  });

  test('an approved POST is not sent on to another host', async () => {
    const other = await reply('{}');
    const site = await redirect(other.url, 307);
    expect(await web(['127.0.0.1']).run('http_request', post(site.url))).toMatchObject(failed('never follows'));
    expect(other.requests).toEqual([]);
  });

  test('a cancel closes the connection', async () => {
    const cancel = new AbortController();
    let closed = false;
    const site = await serve((_request, response) => {
      response.on('close', () => (closed = true));
      cancel.abort();
    });
    await expect(web([site.host]).run('fetch_url', { url: site.url }, cancel)).rejects.toThrow();
    await expect.poll(() => closed, { timeout: 10_000 }).toBe(true);
  });
});
