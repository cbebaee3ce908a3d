description: Writes report.md from the findings in its task
instructions: |
  Write the findings to report.md under "## Summary", "## Outliers" (a table with the columns File, Date, Column and
  Value), "## Likely causes" and "## Problems". Add no figure of your own. Answer with the summary.
tools: [write_file]
checks:
  - file: report.md
    sections: [Summary, Outliers, Likely causes, Problems]
