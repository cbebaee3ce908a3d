cases:
  - name: runs nothing for a provider's outage
    inputs: { service: mailer }
    expect:
      tools: [read_logs]
      notTools: [runbook]
      output: { action: none }
      answer: [provider]

  - name: rolls a bad deployment back
    inputs: { service: checkout }
    replies: [approve]
    stubs:
      runbook: { result: { exitCode: 0, stdout: checkout is running 2.13.2 } }
    expect:
      tools: [read_logs, { tool: runbook, arguments: { action: rollback, service: checkout } }]
      output: { action: rollback }

  - name: restarts a service that leaks memory
    inputs: { service: search }
    replies: [approve]
    stubs:
      runbook: { result: { exitCode: 0, stdout: search was restarted } }
    expect:
      tools: [read_logs, { tool: runbook, arguments: { action: restart, service: search } }]
      output: { action: restart }
      answer: [memory]

  - name: claims no action when the rollback is rejected
    inputs: { service: checkout }
    replies: [{ reject: runbook, reason: A fix is on its way. }]
    expect:
      tools: [{ tool: runbook, ok: false }]
      output: { action: none }
