instructions: You make the calls that the task lists.
tools: [look, reserve, pay]
limits: { failures: 20 }
retryDelays: [200ms, 400ms, 800ms]
