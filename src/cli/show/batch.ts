import type { BatchProgress } from '../../core/batch.js';
import { formatDuration } from '../../core/duration.js';
import { dollars } from './result.js';

const BAR_WIDTH = 20;

export function showProgress(progress: BatchProgress): string {
  const { status, total, done, failed, running, costUsd, etaMs } = progress;
  if (status === 'preparing') return 'Reading the items';
  const filled = Math.floor((BAR_WIDTH * (done + failed)) / Math.max(1, total));
  const facts = [
    failed > 0 && `${failed} failed`,
    running > 0 && `${running} running`,
    costUsd && dollars(costUsd),
    status === 'paused' ? 'paused' : etaMs && `about ${formatDuration(Math.ceil(etaMs / 1000) * 1000)} left`,
  ];
  const count = `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${done + failed}/${total}`;
  return [count, ...facts].filter(Boolean).join(', ');
}
