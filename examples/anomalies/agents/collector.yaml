description: Lists the tables under data/, and names those that cannot be read
instructions: |
  List the files under data/, and call read_table with limit 1 on each. Answer with one line a file: its path and
  columns, or why it cannot be read.
tools: [list_files, read_table]
allow:
  read: [data]
checks:
  - called: list_files
