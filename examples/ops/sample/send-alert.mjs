// Sends one alert, signed as Standard Webhooks describes: node sample/send-alert.mjs SERVICE [ALERT_ID] [ERRAND_URL]
import { createHmac, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';

const [service = 'checkout', id = randomUUID(), errand = 'http://127.0.0.1:8700'] = process.argv.slice(2);
if (existsSync('.env')) process.loadEnvFile();
const secret = process.env.ALERTS_SECRET;
if (!secret) {
  console.error('ALERTS_SECRET is not set. Add it to .env, as README.md shows.');
  process.exit(2);
}

const body = JSON.stringify({ service, alert: 'More than 5% of requests are failing' });
const seconds = String(Math.floor(Date.now() / 1000));
const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice(6), 'base64') : secret;
const signature = createHmac('sha256', key).update(`${id}.${seconds}.${body}`).digest('base64');
const response = await fetch(`${errand}/hooks/alerts`, {
  method: 'POST',
  headers: {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': seconds,
    'webhook-signature': `v1,${signature}`,
  },
  body,
}).catch(() => {
  console.error(`Errand did not answer at ${errand}. Start it with: errand dev`);
  process.exit(1);
});
console.log(await response.text());
process.exitCode = response.ok ? 0 : 1;
