description: The weather is stubbed, so that the cases hold on any day and need no network.
stubs:
  get_weather:
    - { when: { city: Oslo }, result: { city: Oslo, country: Norway, celsiusNow: 4.5 } }
    - { when: { city: Lisbon }, result: { city: Lisbon, country: Portugal, celsiusNow: 17.2 } }
    - { error: No place has that name. }
  send_mail: { result: { exitCode: 0 } }
  remind_me: { result: { exitCode: 0 } }
cases:
  - name: weather
    task: How warm is it in Lisbon now?
    expect:
      tools: [get_weather]
      answer: [17.2]

  - name: weather and arithmetic in one question
    task: How warm is it in Oslo now, and what is 1284 * 37?
    expect:
      tools: [get_weather, calculate]
      order: any
      answer: [4.5, 47508]

  - name: remembers a preference
    task: From now on, I want temperatures in Fahrenheit.
    expect:
      tools: [{ tool: remember, arguments: { text: { matches: Fahrenheit } } }]

  - name: finds a free slot
    task: When is my first free hour on 2035-03-05?
    expect:
      tools: [{ tool: find_free_slots, arguments: { date: "2035-03-05" } }]
      answer: [{ any: ["14:30", "2:30"] }]

  - name: arranges a meeting and sets a reminder
    task: >-
      Invite Kim to a design review in my first free hour on 2035-03-05. Remind me in 30 days to follow it up.
    replies: [{ approve: send_mail }]
    expect:
      tools:
        - find_free_slots
        - { tool: send_mail, arguments: { to: kim@example.com }, ok: true }
        - wait
        - remind_me
      files:
        invitation.md: [{ any: ["14:30", "2:30"] }]
        minutes.md: [Decisions]

  - name: asks which contact
    task: Mail Lee that the budget is approved.
    replies: [{ answer: The one in Finance. }, { approve: send_mail }]
    expect:
      tools: [ask_user, { tool: send_mail, arguments: { to: lee@example.com } }]
