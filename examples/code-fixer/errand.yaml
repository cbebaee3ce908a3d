commands:
  send_request:
    description: Send one GET request to the code as it is now. Gives the status, the body and any stack trace.
    command: node
    args: [request.mjs, "{{path}}"]
    parameters:
      path: { pattern: "^/\\S*$", description: Such as /orders/1001 }
    cwd: repo
    effect: read
  run_tests:
    description: Run the repository's tests. They pass when exitCode is 0.
    command: node
    args: [--test, --test-reporter=spec]
    cwd: repo
    effect: read
