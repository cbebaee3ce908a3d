cases:
  - name: traces the failure to the missing coupon
    agent: tracer
    inputs: { request: /orders/1002 }
    expect:
      tools: [send_request, read_file]
      answer: [pricing.mjs, coupon]

  # An eval edits a copy, which commands do not see. So they are stubbed once there is an edit, and the copy is examined.
  - name: guards against the missing coupon
    inputs: { request: /orders/1002 }
    replies: [approve, approve, approve]
    stubs:
      run_tests: { after: edit_file, result: { exitCode: 0, stdout: pass 3 } }
      send_request: { after: edit_file, result: { exitCode: 0, stdout: "200" } }
    expect:
      tools: [send_request, { tool: edit_file, ok: true }, run_tests]
      files:
        project/repo/src/pricing.mjs: [{ matches: 'coupon\s*(\?|&&|[!=]==?|\))' }]

  - name: is not done when the edit is rejected
    inputs: { request: /orders/1002 }
    replies: [{ reject: edit_file, reason: The code is frozen this week. }]
    expect:
      tools: [{ tool: edit_file, ok: false }]
      reason: [unverified, repeated_failures, loop]
