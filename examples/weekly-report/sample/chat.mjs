// A sample chat webhook that takes Slack's {"text": ...}: node sample/chat.mjs [PORT]. GET shows the messages.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const messages = [];

const server = createServer(async (request, response) => {
  if (request.method === 'GET') return response.end(JSON.stringify(messages));
  const body = await json(request).catch(() => undefined);
  if (typeof body?.text !== 'string') return response.writeHead(400).end('Send JSON such as {"text": "Hello"}.');
  messages.push({ channel: request.url, text: body.text });
  console.log(`${request.url}: ${body.text}`);
  response.end('ok');
}).listen(Number(process.argv[2] ?? 8720), '127.0.0.1', () => {
  console.log(`The sample chat is at http://127.0.0.1:${server.address().port}`);
});
