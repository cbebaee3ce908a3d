import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { AgentList } from '../../../src/server/schemas.js';
import { path, post } from '../api.js';
import { sentenceCase } from '../format.js';
import { useAction, useApi } from '../hooks.js';
import { Await, Choice, Empty, Heading, onFields, Problem, submitOnCtrlEnter } from '../parts/basics.js';

function StartForm({ agent }: { agent: AgentList['agents'][number] }): VNode {
  const action = useAction();
  const [inputs, setInputs] = useState<Record<string, string>>({});
  const defaults = Object.fromEntries(agent.inputs.map((input) => [input.name, String(input.default ?? '')]));
  // Sending the same form again after a lost reply must not start a second run.
  const attempt = useRef({ body: '', key: '' });
  const submit = onFields(({ task, chat }) =>
    action.run(async () => {
      const given = Object.fromEntries(Object.entries(inputs).filter(([, value]) => value));
      const body = { agent: agent.name, task: task?.trim() || undefined, inputs: given, chat: chat ? true : undefined };
      if (attempt.current.body !== JSON.stringify(body)) {
        attempt.current = { body: JSON.stringify(body), key: crypto.getRandomValues(new Uint32Array(4)).join('-') };
      }
      const { id } = await post<{ id: string }>('/runs', body, { 'idempotency-key': attempt.current.key });
      location.hash = path`#/runs/${id}`;
    }),
  );
  return (
    <form class="stack" onSubmit={submit}>
      {agent.description && <p class="muted">{agent.description}</p>}
      {agent.inputs.map(({ name }) => (
        <label key={name}>
          {sentenceCase(name)}
          <textarea
            rows={1}
            required={!defaults[name]}
            placeholder={defaults[name]}
            onKeyDown={submitOnCtrlEnter}
            onInput={(event) => setInputs({ ...inputs, [name]: event.currentTarget.value.trim() })}
          />
        </label>
      ))}
      {agent.goal ? (
        <blockquote class="text">
          {agent.goal.replace(
            /\{\{\s*(.+?)\s*\}\}/g,
            (_all, name) => inputs[name] || defaults[name] || `‹${sentenceCase(name)}›`,
          )}
        </blockquote>
      ) : (
        <label>
          Task
          <textarea name="task" rows={5} required placeholder="What should it do?" onKeyDown={submitOnCtrlEnter} />
        </label>
      )}
      {!agent.goal && (
        <label class="check">
          <input type="checkbox" name="chat" /> Keep it open as a conversation
        </label>
      )}
      <Problem message={action.error} />
      <div class="buttons">
        <button type="submit" class="primary" aria-busy={action.busy}>
          Start run
        </button>
      </div>
    </form>
  );
}

export function NewRunPage({ chosen }: { chosen?: string }): VNode {
  const loaded = useApi<AgentList>('/agents');
  return (
    <div class="narrow stack">
      <Heading title="New run" />
      <Await loaded={loaded}>
        {({ agents }) => {
          const agent = agents.find(({ name }) => name === chosen) ?? agents[0];
          if (!agent) return <Empty title="No agents">Add one as agents/NAME.yaml, and start the server again.</Empty>;
          return (
            <div class="card">
              <Choice
                label="Agent"
                value={agent.name}
                options={agents.map(({ name }) => [name, name])}
                onChange={(name) => location.replace(path`#/new/${name}`)}
              />
              <StartForm key={agent.name} agent={agent} />
            </div>
          );
        }}
      </Await>
    </div>
  );
}
