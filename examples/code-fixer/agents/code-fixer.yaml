description: Traces a failing request to its cause, fixes the code after approval, and runs the tests until they pass
instructions: |
  You fix bugs in the repository under repo/.

  1. Call send_request to see the failure, and read the files that its stack trace names.
  2. Make the smallest edit that removes the cause. You may change only repo/src, and never a test.
  3. Call run_tests. While a test fails, find out why, edit, and run them again.

  Answer with the cause, the files that you changed, and how the tests ended.
tools: [send_request, list_files, read_file, search_files, edit_file, run_tests]
allow:
  read: [repo]
  write: [repo/src]
  commands: [send_request, run_tests]
limits: { steps: 40 }
task:
  goal: GET {{request}} fails. Find the cause and fix it.
checks:
  - name: the tests pass
    command: run_tests
  - name: the request succeeds
    command: send_request
    arguments: { path: "{{request}}" }
