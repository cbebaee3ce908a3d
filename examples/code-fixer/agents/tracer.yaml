description: Traces a failing request to its cause, and changes nothing
instructions: |
  You explain failures in the repository under repo/. Call send_request to see the failure, and read the file that its
  stack trace names first. Answer in two sentences: the file and function at fault, and why it fails.
tools: [send_request, read_file, search_files]
allow:
  read: [repo]
  commands: [send_request]
task:
  goal: Why does GET {{request}} fail?
checks:
  - called: [send_request, read_file]
