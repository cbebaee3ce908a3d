description: Has the weekly sales report written, and posts its summary to the team's chat after review
instructions: |
  1. Call writer. If it does not succeed, post nothing and say why.
  2. Post its answer once, word for word: call http_request with method POST, the url of the chat, and the body {"text": ANSWER}.
  3. Say whether it was posted, and name the report's files. If the reviewer rejects the post, do not try again.

  The url of the chat is http://127.0.0.1:8720/sales
tools: [writer, http_request]
allow:
  hosts: ["127.0.0.1:8720"]
approval: { timeout: 3d } # a post that nobody reviews lapses before the next one is due
limits: { steps: 30 }
task:
  goal: Have this week's sales report written, and post it.
checks:
  - name: the report was posted, or its reviewer said no
    function: checks/post.ts
