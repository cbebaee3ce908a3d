# These two write only to the run's output folder, so they may run in an eval.
stubs:
  save_notes: real
  write_report: real
cases:
  - name: pulls the notice periods
    inputs: { topics: notice period }
    expect:
      tools: [read_file, save_notes, write_report]
      answer: [scan.pdf]
      files: { report.md: [90, 30, 15] }

  - name: says when a clause is missing
    inputs: { topics: liability cap }
    expect:
      files: { report.md: [7800, not stated] }

  - name: summarises every document
    expect:
      answer: [scan.pdf]
      files: { report.md: [lease.txt, hosting.html, 保洁合同.md] }
