// A sample shop that serves sample/pages: node sample/shop.mjs [PORT]
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';

const server = createServer(async (request, response) => {
  const name = /^\/([\w-]+)$/.exec(request.url)?.[1];
  const page = name && (await readFile(new URL(`pages/${name}.html`, import.meta.url)).catch(() => undefined));
  response.writeHead(page ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' });
  response.end(page ?? '<h1>No such product</h1>');
}).listen(Number(process.argv[2] ?? 8730), '127.0.0.1', () => {
  console.log(`The sample shop is at http://127.0.0.1:${server.address().port}`);
});
