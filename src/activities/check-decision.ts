import { timingSafeEqual } from 'node:crypto';
import type { SetupRef } from '../core/records.js';
import type { Decision, Identity, RequestKind } from '../core/requests.js';
import type { Approvers, Setup } from '../core/setup.js';
import { signedText } from '../core/signing.js';
import { decisionKey, hmac } from '../project/decision-key.js';
import type { Project } from '../project/project.js';
import { alive, type Dependencies, setupOf } from './context.js';
import { bind, inspectRecorded } from './inspect.js';

export interface VetInput extends SetupRef {
  kind: RequestKind;
  tool: string;
  decision: Decision;
}

export type Vetted = { ok: true; identity: Identity } | { ok: false; reason: string; field?: 'arguments' };

/** Whether this person may decide, and whether the arguments that they edited are valid. */
export function checkDecision(dependencies: Dependencies, { kind, tool, decision, ...ref }: VetInput): Promise<Vetted> {
  const { project } = dependencies;
  return alive(dependencies, async () => {
    const setup = await setupOf(dependencies, ref);
    const identity = isSigned(project, setup, decision) ? 'verified' : 'self-declared';
    // A question is for whoever gave the task, so approvers do not guard it.
    const rules = kind !== 'question' ? [setup.approval, project.agents.get(setup.run.agent)?.approval] : [];
    const reason = rules.map((rule) => rule && objection(rule, decision.by, identity, setup.run.user)).find(Boolean);
    if (reason) return { ok: false, reason };

    const recorded = setup.tools.find(({ name }) => name === tool);
    if (decision.action === 'approve' && decision.arguments && recorded) {
      const inspection = await inspectRecorded(project, setup, recorded, decision.arguments);
      if (inspection.kind === 'invalid')
        return { ok: false, field: 'arguments', reason: `The edited arguments were refused. ${inspection.message}` };
    }
    // A tool is looked up again when it runs. A control is not, since the workflow runs it.
    if (decision.action === 'approve' && recorded?.control && !(await bind(project, setup, recorded))) {
      return { ok: false, reason: `The agent no longer has ${tool}, so this can only be rejected.` };
    }
    return { ok: true, identity };
  });
}

function isSigned(project: Project, { run }: Setup, decision: Decision): boolean {
  if (decision.signature === undefined) return false;
  const [given, expected] = [
    Buffer.from(decision.signature, 'hex'),
    hmac(decisionKey(project), signedText(run.id, decision)),
  ];
  return given.length === expected.length && timingSafeEqual(given, expected);
}

function objection(
  { approvers, notRequester }: Approvers,
  by: string,
  identity: Identity,
  requester?: string,
): string | undefined {
  if (approvers.length === 0 && !notRequester) return undefined;
  if (identity !== 'verified')
    return "This agent takes only decisions signed by Errand's HTTP API. Decide in the console or through the API.";
  if (approvers.length > 0 && !approvers.includes(by)) return `${by} is not one of this agent's approvers.`;
  return notRequester && by === requester ? 'Whoever started a run cannot decide on it.' : undefined;
}
