description: The sample tables hold six planted outliers, a word among the amounts, and an empty file.
cases:
  - name: one table in a legacy encoding
    task: Check data/cold-store.csv for outliers, and write report.md.
    expect:
      tools: [detect_anomalies, write_file]
      files:
        report.md: [-4.6]

  - name: one table with odd column names
    task: Check data/expenses.csv for outliers, and write report.md.
    expect:
      tools: [detect_anomalies, write_file]
      files:
        report.md: [9450, pending]

  - name: a date range
    task: Check data/sales.csv for outliers in March 2026, and write report.md.
    expect:
      tools: [{ tool: detect_anomalies, arguments: { from: { matches: ^2026-03 } } }, write_file]
      files:
        report.md: [412, 14935.6, sale]

  - name: the whole folder
    expect:
      tools: [list_files, detect_anomalies, write_file]
      files:
        report.md: [-4.6, 9450, 19, 771.4, 412, 14935.6, returns.csv]

  - name: the team
    agent: team
    expect:
      tools: [collector, analyst, writer]
      files:
        report.md: [-4.6, 9450, 412, returns.csv]
