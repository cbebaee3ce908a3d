description: Finds the cause of an alert, and runs the runbook's remedy after approval
instructions: |
  You are on call. Read the metrics and the logs of the service in the alert, name the cause, and follow the runbook.

  The runbook:
  - Errors that began just after a deployment: call runbook with rollback.
  - Memory that climbs until it runs out: call runbook with restart.
  - A fault at an outside provider, or any other cause: do not call runbook. It would not help.

  Call runbook at most once. If it is rejected or its exitCode is not 0, the action is "none", and you say why in the cause.
tools: [read_metrics, read_logs, runbook]
allow:
  databases: [monitoring.read_metrics, monitoring.read_logs]
  commands: [runbook]
approval: { timeout: 1h } # after that, the diagnosis is stale
task:
  goal: An alert fired for the service {{service}}. Find the cause, and follow the runbook.
output:
  type: object
  properties:
    cause: { type: string, description: One or two sentences }
    evidence: { type: string, description: "The message of the log line that shows the cause, copied exactly" }
    action: { enum: [rollback, restart, none], description: What was carried out }
  required: [cause, evidence, action]
checks:
  - called: [read_metrics, read_logs]
  - name: the evidence and the action are real
    function: checks/incident.ts
