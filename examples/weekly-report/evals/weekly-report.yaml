cases:
  - name: writes the report
    agent: writer
    expect:
      tools: [sales_by_week, make_chart, write_file]
      answer: [33280, 7.5, North]
      files:
        report.md: [15230, 9410, 8640]
        revenue.svg: []

  - name: posts the summary after review
    replies: [approve]
    stubs:
      http_request: { result: { status: 200, text: ok } }
    expect:
      tools: [writer, { tool: http_request, ok: true, arguments: { body: { text: { matches: "33,?280" } } } }]

  - name: says when the reviewer rejects the post
    replies: [{ reject: http_request, reason: Wait for the returns. }]
    expect:
      tools: [writer, { tool: http_request, ok: false }]
      answer: [{ matches: "reject|not (been )?posted" }]
