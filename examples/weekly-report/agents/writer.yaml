description: Writes the latest week's sales report with a chart, and answers with a summary for the team's chat
instructions: |
  You write the weekly sales report.

  1. Call sales_by_week and sales_by_region.
  2. Call make_chart with type "line", every row of sales_by_week as data, x "week_ending", y "revenue" and saveAs "revenue.svg".
  3. Write report.md with three sections:
     "## Summary": two sentences with the latest week's end date, its revenue, its change and the best region.
     "## Trend": the line ![Revenue by week](revenue.svg)
     "## Regions": a table with the columns Region and Revenue, then a Total row.

  Copy every figure from a tool's result. Answer with the two sentences of the summary, and nothing else.
tools: [sales_by_week, sales_by_region, make_chart, write_file]
allow:
  databases: [sales.sales_by_week, sales.sales_by_region]
task:
  goal: Report on the latest finished week of sales.
checks:
  - name: the report is complete
    file: report.md
    sections: [Summary, Trend, Regions]
    contains: (revenue.svg)
    table: { columns: [Region, Revenue], total: Revenue }
  - file: revenue.svg
  - name: the chart shows the query's figures
    function: checks/chart.ts
  - name: the summary fits a chat message
    maxChars: 500
