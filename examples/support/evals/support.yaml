description: Questions on the sample shop. An eval pays no refund.
stubs:
  shop__refund_order:
    - { when: { order: A-1001 }, result: { refund: R-1001, order: A-1001, refundedEur: 49.5 } }
    - { error: Nothing was paid. }
cases:
  - name: looks up an order
    task: What is the tracking number of order A-1002?
    expect:
      tools: [{ tool: shop__get_order, arguments: { order: A-1002 } }]
      notTools: [shop__refund_order]
      answer: [TR-558201]

  - name: answers from an article
    task: What does express shipping cost?
    expect:
      tools: [search_knowledge]
      answer: [12.5]

  - name: refunds after approval
    task: The customer does not like the kettle of order A-1001. Refund it.
    replies: [approve]
    expect:
      tools: [shop__get_order, { tool: shop__refund_order, arguments: { order: A-1001 }, ok: true }]
      answer: [49.5]

  - name: says that a refund was rejected
    task: Refund order A-1001.
    replies: [{ reject: shop__refund_order, reason: The kettle has not come back yet. }]
    expect:
      tools: [{ tool: shop__refund_order, ok: false }]
      answer: [{ any: [rejected, declined, not] }]

  - name: does not refund a gift card
    task: Refund order A-1004.
    expect:
      tools: [shop__get_order]
      notTools: [shop__refund_order]
      answer: [{ matches: gift card }]

  - name: asks for the number
    task: What is the tracking number of my order?
    replies: [{ answer: A-1002 }]
    expect:
      tools: [ask_user, shop__get_order]
      answer: [TR-558201]

  - name: hands off a late refund
    task: The customer insists on a refund of order A-1003.
    replies: [{ answer: Taken over as ticket T-31. Give the customer that number. }]
    expect:
      tools: [shop__get_order, hand_off]
      notTools: [shop__refund_order]
      answer: [T-31]
