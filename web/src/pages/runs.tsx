import type { VNode } from 'preact';
import { RUN_STATES } from '../../../src/core/client.js';
import type { AgentList, RunList, RunRow } from '../../../src/server/schemas.js';
import { path, withQuery } from '../api.js';
import { count, dollars, plainTask, sentenceCase } from '../format.js';
import { useApi } from '../hooks.js';
import { Await, Badge, Choice, Empty, Heading, onFields, When } from '../parts/basics.js';

export function AgentChoice({ value = '', onChange }: { value?: string; onChange(agent: string): void }): VNode {
  const names = useApi<AgentList>('/agents').data?.agents.map(({ name }) => name) ?? [];
  const options = [...new Set(['', ...names, value])].map((name): [string, string] => [name, name || 'All agents']);
  return <Choice label="Agent" value={value} options={options} onChange={onChange} />;
}

function Row({ run }: { run: RunRow }): VNode {
  return (
    <tr>
      <td class="lead">
        <a href={path`#/runs/${run.id}`}>{plainTask(run.task) || run.id}</a>
        <div class="muted">
          {run.agent}
          {run.user && ` · ${run.user}`}
        </div>
      </td>
      <td>
        <Badge kind={run.state} />
      </td>
      <td class="right wide">{count(run.steps)}</td>
      <td class="right wide">{run.costUsd === null ? '–' : dollars(run.costUsd)}</td>
      <td class="right wide">
        <When at={run.startedAt} />
      </td>
    </tr>
  );
}

export function RunsPage({ query }: { query: URLSearchParams }): VNode {
  const filters: Record<string, string | undefined> = Object.fromEntries(query);
  const loaded = useApi<RunList>(withQuery('/runs', filters), 2000);
  const linkTo = (change: typeof filters): string => withQuery('#/runs', { ...filters, before: undefined, ...change });
  const filter = (change: typeof filters): void => location.replace(linkTo(change));
  return (
    <div class="stack">
      <Heading title="Runs" />
      <form class="filters" onSubmit={onFields(({ search }) => filter({ search }))}>
        <label class="grow">
          Search
          <input
            type="search"
            name="search"
            placeholder="Task or id"
            defaultValue={filters.search}
            onInput={(event) => filter({ search: event.currentTarget.value })}
          />
        </label>
        <AgentChoice value={filters.agent} onChange={(agent) => filter({ agent })} />
        <Choice
          label="State"
          value={filters.state ?? ''}
          options={['', ...RUN_STATES].map((state) => [state, sentenceCase(state) || 'All states'])}
          onChange={(state) => filter({ state })}
        />
      </form>
      <Await loaded={loaded}>
        {({ runs, next }) =>
          runs.length === 0 ? (
            <Empty title="No runs">
              {String(query) ? 'None matches these filters.' : 'Runs show here once started.'}
            </Empty>
          ) : (
            <>
              <div class="card flush">
                <table class="runs">
                  <thead>
                    <tr>
                      <th>Run</th>
                      <th>State</th>
                      <th class="right wide">Steps</th>
                      <th class="right wide">Cost</th>
                      <th class="right wide">Started</th>
                    </tr>
                  </thead>
                  <tbody>
                    {runs.map((run) => (
                      <Row key={run.id + run.startedAt} run={run} />
                    ))}
                  </tbody>
                </table>
              </div>
              <div class="buttons">
                {filters.before && <a href={linkTo({})}>Newest runs</a>}
                {next && <a href={linkTo({ before: next })}>Older runs</a>}
              </div>
            </>
          )
        }
      </Await>
    </div>
  );
}
