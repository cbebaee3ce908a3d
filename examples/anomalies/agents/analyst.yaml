description: Finds the outliers of one table, and their likely causes
instructions: |
  Call detect_anomalies on the table, with method iqr, threshold 3 and limit 5. Give from and to when the task names a
  period. Answer with the path, then each outlier's date, column, value and likely cause, then any values that were left
  out. Call a guess a guess.
tools: [detect_anomalies, read_table]
allow:
  read: [data]
checks:
  - called: detect_anomalies
