import type { VNode } from 'preact';
import type { Statistics } from '../../../src/server/schemas.js';
import { withQuery } from '../api.js';
import { count, dollars, formatDuration, sentenceCase } from '../format.js';
import { useApi } from '../hooks.js';
import { Await, Choice, Empty, Facts, Heading, Panel } from '../parts/basics.js';
import { Bars, Columns, type Parts } from '../parts/charts.js';
import { AgentChoice } from './runs.js';

const HOUR_MS = 3_600_000;
const PERIODS = [
  { since: '24h', label: 'Last 24 hours', hours: 24, hoursPerColumn: 1 },
  { since: '7d', label: 'Last 7 days', hours: 168, hoursPerColumn: 6 },
  { since: '30d', label: 'Last 30 days', hours: 720, hoursPerColumn: 24 },
] as const;

type Period = (typeof PERIODS)[number];

function outcomes(groups: Pick<Statistics, 'completed' | 'failed' | 'cancelled' | 'open'>[]): Parts {
  const total = (name: keyof (typeof groups)[number]): number => groups.reduce((sum, group) => sum + group[name], 0);
  return {
    completed: total('completed'),
    failed: total('failed'),
    cancelled: total('cancelled'),
    running: total('open'),
  };
}

function overTime({ hours }: Statistics, period: Period): { label: string; parts: Parts }[] {
  const width = period.hoursPerColumn * HOUR_MS;
  const first = Math.floor(Date.now() / HOUR_MS - period.hours) * HOUR_MS;
  return Array.from({ length: period.hours / period.hoursPerColumn + 1 }, (_item, index) => {
    const from = first + index * width;
    return {
      label: new Date(from).toLocaleString(undefined, { month: 'short', day: 'numeric', hour: 'numeric' }),
      parts: outcomes(hours.filter(({ hour }) => Date.parse(hour) >= from && Date.parse(hour) < from + width)),
    };
  });
}

function cost({ costUsd, unpriced }: Pick<Statistics, 'costUsd' | 'unpriced'>): string {
  if (unpriced === 0) return dollars(costUsd);
  return costUsd === 0 ? 'unknown' : `≥ ${dollars(costUsd)}`;
}

function Charts({ stats, period }: { stats: Statistics; period: Period }): VNode {
  const { completionRate, durationMs } = stats;
  const spenders = stats.agents
    .map((agent) => ({ ...agent, tokens: agent.inputTokens + agent.outputTokens }))
    .sort((a, b) => b.tokens - a.tokens);
  return (
    <>
      <div class="card">
        <Facts
          tiles
          of={{
            Runs: count(stats.runs),
            Completed: completionRate === null ? '–' : `${Math.floor(completionRate * 1000) / 10}%`,
            'Median time': durationMs ? formatDuration(durationMs.p50) : '–',
            '95th percentile': durationMs ? formatDuration(durationMs.p95) : '–',
            Retries: count(stats.retries),
            Cost: cost(stats),
          }}
        />
      </div>
      <Panel title="Runs over time">
        <Columns columns={overTime(stats, period)} />
      </Panel>
      <div class="pair">
        <Panel title="Runs by agent">
          <Bars
            none=""
            rows={stats.agents.map((of) => ({ label: of.agent, parts: outcomes([of]), text: count(of.runs) }))}
          />
        </Panel>
        <Panel title="Tokens and cost by agent">
          <Bars
            none=""
            rows={spenders.map((of) => ({
              label: of.agent,
              parts: { running: of.tokens },
              text: `${count(of.tokens)} · ${cost(of)}`,
            }))}
          />
        </Panel>
        <Panel title="Why runs failed">
          <Bars
            none="No run failed."
            rows={stats.reasons.map((of) => ({
              label: sentenceCase(of.reason),
              parts: { failed: of.runs },
              text: count(of.runs),
            }))}
          />
        </Panel>
        <Panel title="Tool calls">
          <Bars
            none="No tool was called."
            rows={stats.tools.map(({ tool, calls, failures }) => ({
              label: tool,
              parts: { completed: calls - failures, failed: failures },
              text: failures > 0 ? `${count(calls)} · ${count(failures)} failed` : count(calls),
            }))}
          />
        </Panel>
      </div>
    </>
  );
}

export function StatsPage({ query }: { query: URLSearchParams }): VNode {
  const period = PERIODS.find(({ since }) => since === query.get('since')) ?? PERIODS[0];
  const filters = { since: period.since, agent: query.get('agent') ?? undefined };
  const loaded = useApi<Statistics>(withQuery('/stats', filters), 15_000);
  const filter = (change: Record<string, string>): void =>
    location.replace(withQuery('#/stats', { ...filters, ...change }));
  return (
    <div class="stack">
      <Heading title="Statistics" />
      <div class="filters">
        <Choice
          label="Period"
          value={period.since}
          options={PERIODS.map(({ since, label }) => [since, label])}
          onChange={(since) => filter({ since })}
        />
        <AgentChoice value={filters.agent} onChange={(agent) => filter({ agent })} />
      </div>
      <Await loaded={loaded}>
        {(stats) =>
          stats.runs === 0 ? <Empty title="No runs in this period" /> : <Charts stats={stats} period={period} />
        }
      </Await>
    </div>
  );
}
