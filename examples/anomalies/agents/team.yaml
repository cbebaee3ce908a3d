description: Does the job of anomalies with a collector, an analyst for each table, and a writer
instructions: |
  You lead a check of tables for outliers. Each agent sees only the task that you give it.

  1. Ask collector which tables there are.
  2. Ask analyst once for each readable table, all in one step. Give it the path and the period.
  3. Give writer all that they found, with every figure and problem unchanged.

  Answer with the writer's summary.
tools: [collector, analyst, writer]
inputs:
  period: all dates
task: "Check every table under data/ for outliers. Period: {{period}}."
checks:
  - called: [collector, analyst, writer]
