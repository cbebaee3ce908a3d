// Decides whether a webhook's delivery is genuine, and which event it tells of.
import { createHmac } from 'node:crypto';
import { canonicalJson, isRecord, type Json } from '../core/json.js';
import type { Trigger } from '../project/server-settings.js';
import { ApiError, invalid } from './errors.js';
import { unauthenticated } from './guards.js';
import { bearerOf, sameSecret } from './tokens.js';

export interface Delivery {
  header(name: string): string | undefined;
  bytes: Buffer;
}

const TOLERANCE_SECONDS = 300;

function refuse(header: string, problem: string): never {
  throw new ApiError('unauthenticated', `${header}: ${problem}.`, header);
}

const MISMATCH = "does not match this body and the trigger's secret";

function verifyStandard({ header, bytes }: Delivery, secret: string): void {
  const [id, timestamp, signatures] = ['webhook-id', 'webhook-timestamp', 'webhook-signature'].map(
    (name) => header(name) || refuse(name, 'missing; sign the request as Standard Webhooks describes'),
  ) as [string, string, string];
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  const expected = createHmac('sha256', key).update(`${id}.${timestamp}.`).update(bytes).digest('base64');
  // A sender that is changing its secret signs with both.
  if (!signatures.split(' ').some((given) => sameSecret(given, `v1,${expected}`)))
    refuse('webhook-signature', MISMATCH);
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_SECONDS)) {
    refuse('webhook-timestamp', "not within five minutes of this server's clock; it is in seconds since 1970");
  }
}

export function verifyDelivery(kind: Trigger['kind'], delivery: Delivery, secret: string): void {
  if (kind === 'standard') {
    verifyStandard(delivery, secret);
  } else if (kind === 'github') {
    const expected = `sha256=${createHmac('sha256', secret).update(delivery.bytes).digest('hex')}`;
    if (!sameSecret(delivery.header('x-hub-signature-256') ?? '', expected)) refuse('X-Hub-Signature-256', MISMATCH);
  } else if (!sameSecret(bearerOf(delivery.header('authorization')), secret)) {
    throw unauthenticated();
  }
}

function valueAt(body: Json, path: string): unknown {
  const step = (value: unknown, key: string): unknown =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
  const value = path.split('.').reduce(step, body);
  if (value === undefined || value === null || value === '')
    throw invalid(path, "missing, and part of this trigger's key");
  return value;
}

/** An alert is the same for as long as it keeps firing, though its annotations and its place in the list change. */
function firingAlerts(body: Json): string[] {
  const alerts = isRecord(body) ? body.alerts : undefined;
  if (!Array.isArray(alerts)) throw invalid('alerts', 'expected the list that Alertmanager sends');
  return alerts
    .flatMap((alert) => (isRecord(alert) && alert.status === 'firing' ? [alert] : []))
    .map((alert) => canonicalJson([alert.fingerprint ?? alert.labels, alert.startsAt]))
    .sort();
}

/** The same text for every delivery of one event. Undefined for a delivery that tells of nothing to act on. */
export function eventKey({ kind, key }: Trigger, { header }: Delivery, body: Json): string | undefined {
  if (kind === 'github' && header('x-github-event') === 'ping') return undefined;
  const alerts = kind === 'alertmanager' ? firingAlerts(body) : undefined;
  if (alerts?.length === 0) return undefined;
  if (key.length > 0) return canonicalJson(key.map((path) => valueAt(body, path)));
  // GitHub's delivery id is not signed, so a replay could change it; its body names the event instead.
  const id = kind === 'standard' ? header('webhook-id') : kind === 'bearer' ? header('idempotency-key') : undefined;
  return id || canonicalJson(alerts ?? body);
}
