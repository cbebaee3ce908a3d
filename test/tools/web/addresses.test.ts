// Pure rules: nothing here opens a socket.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkAddress, checkUrl, classify } from '../../../src/tools/web/addresses.js';
import { credentialsSchema } from '../../../src/tools/web/config.js';
import { credentialFor } from '../../../src/tools/web/credentials.js';
import { matchHost } from '../../../src/tools/web/hosts.js';
import { variable } from '../commands/project.js';

test.each([
  ['example.com', 'https://EXAMPLE.com./a', 'name'],
  ['Example.com', 'http://example.com:8080', 'name'],
  ['https://example.com/', 'https://example.com/a', 'name'],
  ['https://example.com', 'http://example.com', undefined],
  ['example.com:443', 'https://example.com', 'name'],
  ['example.com:80', 'https://example.com', undefined],
  ['example.com', 'https://www.example.com', undefined],
  ['example.com', 'https://example.com.other.test', undefined],
  ['example.com/docs', 'https://example.com/docs', undefined],
  ['*.example.com', 'https://a.b.example.com', 'wildcard'],
  ['*.example.com', 'https://notexample.com', undefined],
  ['bücher.example', 'https://xn--bcher-kva.example', 'name'],
  ['[::1]:81', 'http://[0:0::1]:81', 'name'],
  ['*', 'https://example.com', 'wildcard'],
])('the entry %s lists %s as %s', (entry, url, listing) => {
  expect(matchHost(entry, new URL(url))).toBe(listing);
});

test.each([
  '127.1',
  '0x7f000001',
  '2130706433',
  '0',
  '10.0.0.1',
  '172.16.0.1',
  '100.64.0.1',
  '[::1]',
  '[::]',
  '[fd12::1]',
  '[::ffff:10.0.0.1]',
  '[::10.0.0.1]',
  '[2002:a00:1::]',
])('a wildcard does not list the private address %s', (host) =>
  expect(() => checkUrl(new URL(`http://${host}`), ['*'])).toThrow('private address'),
);

test('an IPv4 address has the same class inside an IPv6 one', async () => {
  await fc.assert(
    fc.property(fc.ipV4(), (ip) => {
      expect([classify(`::ffff:${ip}`), classify(`64:ff9b::${ip}`)]).toEqual([classify(ip), classify(ip)]);
    }),
    { seed: 1 },
  );
});

test('a name reaches a private address only when listed exactly, and a link-local one never', () => {
  const url = new URL('https://wiki.example.com');
  expect(() => checkAddress(url, '10.0.0.1', ['wiki.example.com'])).not.toThrow();
  expect(() => checkAddress(url, '93.184.216.34', ['*.example.com'])).not.toThrow();
  expect(() => checkAddress(url, '10.0.0.1', ['*.example.com'])).toThrow('exact name');
  expect(() => checkAddress(url, '169.254.1.1', ['wiki.example.com'])).toThrow('the address itself');
});

test('other schemes and passwords in a URL are refused, and a malformed entry is named', () => {
  expect(() => checkUrl(new URL('file:///a'), ['*'])).toThrow('Only http and https');
  expect(() => checkUrl(new URL('https://a:b@example.com'), ['*'])).toThrow('password');
  expect(() => checkUrl(new URL('https://example.com/docs'), ['example.com/docs'])).toThrow('is not a host');
});

test('a credential goes over plain HTTP only when its key says so', () => {
  const bearer = variable('T');
  const credentials = credentialsSchema.parse({ 'a.test': { bearer }, 'http://b.test': { bearer } });
  const has = (url) => credentialFor(credentials, new URL(url)) !== undefined;
  expect(['https://a.test', 'http://a.test', 'http://b.test'].map(has)).toEqual([true, false, true]);
});

test('credentials are for one host and come from the environment', () => {
  expect(credentialsSchema.parse(null)).toEqual({});
  expect(() => credentialsSchema.parse({ '*.a.test': { bearer: variable('T') } })).toThrow('one host');
  expect(() => credentialsSchema.parse({ 'a.test': { headers: { key: 'literal' } } })).toThrow('from the environment');
});
