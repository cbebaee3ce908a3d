// A sample deployment platform: node sample/platform.mjs [PORT]. GET / shows the services.
import { createServer } from 'node:http';

const services = new Map([
  ['checkout', { versions: ['2.13.1', '2.13.2', '2.14.0'], restarts: 0 }],
  ['search', { versions: ['5.2.0', '5.2.1'], restarts: 0 }],
  ['mailer', { versions: ['1.8.0'], restarts: 0 }],
]);

function handle({ method, url }) {
  if (method === 'GET') return [200, Object.fromEntries(services)];
  const [, name, action] = url.split('/');
  const service = services.get(name);
  if (!service || !['rollback', 'restart'].includes(action)) return [404, { error: 'No such service or action.' }];
  if (action === 'restart') service.restarts++;
  else if (service.versions.length > 1) service.versions.pop();
  else return [409, { error: `${name} has no earlier version.` }];
  console.log(`${action} ${name}: now running ${service.versions.at(-1)}`);
  return [200, { service: name, done: action, running: service.versions.at(-1) }];
}

const server = createServer((request, response) => {
  const [status, body] = handle(request);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(Number(process.argv[2] ?? 8710), '127.0.0.1', () => {
  console.log(`The sample platform is at http://127.0.0.1:${server.address().port}`);
});
