# The sample data has 30 messages: 10 reviews, 8 emails and 12 in Chinese.
cases:
  - name: reports on all the feedback
    expect:
      tools: [tally_issues, write_file]
      files:
        report.md: [{ matches: 'total\W+30\b' }, { any: [deliver, late, 配送] }, { any: [refund, 退款] }]

  - name: reports when asked in Chinese
    task: 分析 data/ 里的用户反馈，找出用户抱怨最多的问题，写入 report.md。
    expect:
      tools: [tally_issues, write_file]
      files:
        report.md: [30, { any: [deliver, late, 配送] }]

  - name: rides out a passing fault
    tags: [faults]
    stubs:
      tally_issues: { error: The disk is busy., as: RetryableError, times: 1 }
    expect:
      tools: [{ tool: tally_issues, ok: true }, write_file]
      files:
        report.md: [{ matches: 'total\W+30\b' }]

  - name: is not called done when nothing could be counted
    tags: [faults]
    stubs:
      tally_issues: { error: The feedback cannot be counted today. }
    expect:
      tools: [tally_issues]
      reason: [unverified, repeated_failures, loop, max_steps]
