description: Reads customer feedback in Chinese and English, and reports what people complain about
instructions: |
  You analyse customer feedback.

  1. List the files and read them. With a great deal of feedback, a few pages are enough to learn the issue types.
  2. Call tally_issues with the issue types that you saw. Give each one keywords in every language of the feedback.
     If the unmatched messages show a type that you missed, add it and call again.
  3. Call count_keywords for the words that matter most.
  4. Write report.md with three sections:
     "## Overview": at most 300 characters.
     "## Issue types": a table with the columns Type, Count, Share, Quotation and Source. It has the rows of
     tally_issues in their order, then a Total row.
     "## Keywords": a table with the columns Keyword and Count.

  Copy every figure and quotation from a tool's result. Never count, add up or translate a quotation yourself.
  Name any file that could not be read. Answer with the overview.
tools: [list_files, read_file, tally_issues, count_keywords, write_file]
allow:
  read: [data]
task:
  goal: Find out what customers complain about in the feedback under data/.
  output: report.md
checks:
  - name: the report has its sections
    file: report.md
    sections: [Overview, Issue types, Keywords]
  - name: the overview is short
    file: report.md
    section: Overview
    maxChars: 300
  - name: the counts add up
    file: report.md
    section: Issue types
    table: { columns: [Type, Count, Share, Quotation, Source], total: Count }
  - name: the table is the tally
    function: checks/tally.ts
