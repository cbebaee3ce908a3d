import { ApplicationFailure } from '@temporalio/common';
import { maskJson } from '../core/masking.js';
import type { PendingRequest } from '../core/requests.js';
import type { RunRef, RunResult } from '../core/run.js';
import { hmac } from '../project/decision-key.js';
import { alive, type Dependencies } from './context.js';

const TIMEOUT_MS = 10_000;

export type Notification = { type: 'request'; request: PendingRequest } | { type: 'ended'; result: RunResult };

/** Posts in the Standard Webhooks format. A retry has the same `webhook-id`, so a receiver can drop repeats. */
export function notify(dependencies: Dependencies, run: RunRef, notification: Notification): Promise<void> {
  const { settings, env, agents } = dependencies.project;
  return alive(dependencies, async (signal) => {
    if (!settings.notify) return;
    const secret = env[settings.notify.secretEnv] ?? '';
    const request = notification.type === 'request' ? notification.request : undefined;
    const page = request ? `inbox/${encodeURIComponent(run.id)}/${request.id}` : `runs/${encodeURIComponent(run.id)}`;
    const url = settings.server.url && `${settings.server.url.replace(/\/$/, '')}/#/${page}`;
    const reveal = agents.get(run.agent)?.reveal;
    const shown =
      notification.type === 'request'
        ? { request: { ...maskJson(notification.request, reveal), id: notification.request.id } }
        : { result: { ...notification.result, effects: maskJson(notification.result.effects, reveal) } };
    const body = JSON.stringify({
      ...shown,
      type: request ? 'request.opened' : 'run.ended',
      runId: run.id,
      agent: run.agent,
      user: run.user,
      url,
    });
    const [id, timestamp] = [`${run.key}-${request?.id ?? 'ended'}`, String(Math.floor(Date.now() / 1000))];
    const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
    const signature = `v1,${hmac(key, `${id}.${timestamp}.${body}`).toString('base64')}`;
    const response = await fetch(settings.notify.url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': timestamp,
        'webhook-signature': signature,
      },
      body,
      redirect: 'manual',
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    await response.body?.cancel();
    if (!response.ok) throw ApplicationFailure.retryable(`The webhook answered ${response.status}.`);
  });
}
