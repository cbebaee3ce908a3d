import type { VNode } from 'preact';
import type { Batch } from '../../../src/server/schemas.js';
import { count, dollars, formatDuration } from '../format.js';
import { useApi } from '../hooks.js';
import { Await, Badge, Empty, Facts, Heading, When } from '../parts/basics.js';

function Progress({ progress, running }: { progress: NonNullable<Batch['progress']>; running: boolean }): VNode {
  const { total, done, failed, etaMs } = progress;
  const width = (items: number): string => `${(100 * items) / Math.max(total, 1)}%`;
  return (
    <>
      <div class="meter" role="progressbar" aria-label="Items" aria-valuemax={total} aria-valuenow={done + failed}>
        <span class="completed" style={{ width: width(done) }} />
        <span class="failed" style={{ width: width(failed) }} />
      </div>
      <Facts
        tiles
        of={{
          Done: `${count(done)} of ${count(total)}`,
          Failed: count(failed),
          Running: running ? count(progress.running) : undefined,
          Cost: dollars(progress.costUsd),
          'Time left': running && etaMs ? formatDuration(Math.ceil(etaMs / 1000) * 1000) : undefined,
        }}
      />
    </>
  );
}

export function BatchesPage(): VNode {
  const loaded = useApi<{ batches: Batch[] }>('/batches', 2000);
  return (
    <div class="stack">
      <Heading title="Batches" />
      <Await loaded={loaded}>
        {({ batches }) =>
          batches.length === 0 ? (
            <Empty title="No batches">
              <code>errand batch AGENT FILE</code> runs an agent once for each row of a file.
            </Empty>
          ) : (
            batches.map(({ id, state, startedAt, message, progress }) => (
              <section key={id + startedAt} class="card batch" aria-label={id}>
                <header>
                  <h2>{progress?.agent ?? id}</h2>
                  <Badge kind={state} />
                </header>
                <p class="muted">
                  <span class="mono">{id}</span> · started <When at={startedAt} />
                </p>
                {progress && <Progress progress={progress} running={state === 'running'} />}
                {message && <p class="text">{message}</p>}
                {!progress && state === 'running' && <p class="muted">No worker is answering for this batch.</p>}
              </section>
            ))
          )
        }
      </Await>
    </div>
  );
}
