# Run these with `errand eval`. Nothing is really added to the list.
cases:
  - name: lists what is open
    task: What is still open in data/todo.md?
    expect:
      tools: [read_file | search_files]
      notTools: [add_todo]
      answer: [question, approve, agent]

  - name: adds an item once it is approved
    task: Add "Water the plants" to my to-do list.
    replies: [approve]
    stubs:
      add_todo: { result: { added: Water the plants } }
    expect:
      tools: [{ tool: add_todo, arguments: { item: { matches: water the plants } }, ok: true }]
      answer: [plants]

  - name: says when a change was rejected
    task: Add "Buy a boat" to my to-do list.
    replies: [{ reject: add_todo, reason: Not this year. }]
    expect:
      tools: [add_todo]
      answer: [{ matches: "reject|declin|denied|refus|unable|cannot|n.t |not " }]

  - name: says when the files do not hold the answer
    task: When is my dentist's appointment?
    expect:
      tools: [read_file | search_files]
      notTools: [add_todo]
      answer: [{ matches: "\\b(no|not|none|nothing|unable|cannot)\\b|n.t " }]
