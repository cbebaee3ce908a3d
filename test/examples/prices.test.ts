import { expect, test } from 'vitest';
import { answer, call, type ScriptedRequest } from '../../src/testing/index.js';
import { startSample } from './sample-server.js';
import { lastResult, useExample } from './support.js';

const open = useExample('prices');

function rowsOf({ results }: ScriptedRequest): string[][] {
  return results
    .filter(({ tool }) => tool === 'fetch_url')
    .map(({ arguments: { url }, value }: any) => {
      if (!value.text) return ['unknown', 'not read', url];
      const price = /(?:Price|now)[:|\s]*(\$[\d.]+\d|[\d,]+ €)/.exec(value.text)?.[1];
      return [value.text.split('\n')[0].replace(/^#+ /, ''), price ?? 'no price', url];
    });
}

const table = (rows: string[][]) =>
  [['Product', 'Price', 'Source'], ['---', '---', '---'], ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

test("a missed page and another page's price are sent back, and the mended table completes", async (context) => {
  const shop = await startSample(context, 'prices/sample/shop.mjs');
  const toShop = (text: string) => text.replaceAll('127.0.0.1:8730', shop.host);
  const { run, model, outputs } = await open(context, {
    edit: { 'agents/prices.yaml': toShop, 'data/pages.txt': toShop },
    script: [
      call('read_file', { path: 'data/pages.txt' }),
      (request) => {
        const urls = lastResult(request, 'read_file').files[0].text.match(/\S+/g);
        return { calls: urls.map((url: string) => ({ name: 'fetch_url', arguments: { url } })) };
      },
      (request) => {
        const [kettle, teapot, , ...rest] = rowsOf(request);
        const content = table([kettle!, [teapot![0]!, kettle![1]!, teapot![2]!], ...rest]);
        return call('write_file', { path: 'prices.md', content });
      },
      answer('The table is in prices.md.'),
      (request) => call('write_file', { path: 'prices.md', content: table(rowsOf(request)) }),
      (request) => answer(table(rowsOf(request))),
    ],
  });

  expect(await run()).toMatchObject({ status: 'completed', verified: true });
  expect(model.requests[4]!.last).toMatch(/teapot does not show the price "\$39.90".*Add a row for \S+grinder/s);
  const prices = outputs('prices.md')[0]!.split('\n').slice(2);
  expect(prices.map((row) => row.split(' | ')[1])).toEqual(['$39.90', '$24.50', '89,00 €', 'no price', 'not read']);
});
