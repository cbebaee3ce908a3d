// Hands one request to the app, and exits with 1 unless it succeeds: node request.mjs /orders/1001
import { handle } from './src/app.mjs';

try {
  const { status, body } = handle(process.argv[2]);
  console.log(status, JSON.stringify(body));
  process.exitCode = status < 400 ? 0 : 1;
} catch (error) {
  console.log(500, error.stack.replaceAll(new URL('.', import.meta.url).href, 'repo/'));
  process.exitCode = 1;
}
