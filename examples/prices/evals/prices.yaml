# The pages are stubbed, so the sample shop need not run.
cases:
  - name: takes the sale price
    inputs: { list: data/one-page.txt }
    stubs:
      fetch_url: { result: { status: 200, text: "Steel kettle. Was $49.00, now $39.90. Delivery costs $4.95." } }
    expect:
      tools: [fetch_url, write_file]
      files: { prices.md: [Steel kettle, $39.90] }
      notAnswer: [$49.00]

  - name: invents no price for a page that is down
    inputs: { list: data/one-page.txt }
    stubs:
      fetch_url: { error: The server answered 404. }
    expect:
      files: { prices.md: [not read] }

  - name: gives every page its row
    stubs:
      fetch_url:
        - { when: { url: { matches: kettle } }, result: { status: 200, text: "Steel kettle. Price: $39.90" } }
        - {
            when: { url: { matches: teapot } },
            result: { status: 200, text: "Glass teapot: $24.50. Add a strainer for $6.25." },
          }
        - { when: { url: { matches: grinder } }, result: { status: 200, text: "Burr grinder. 1.4 kg. 89,00 €" } }
        - { when: { url: { matches: espresso } }, result: { status: 200, text: Espresso machine. Ask us for a quote. } }
        - { error: The server answered 404. }
    expect:
      files: { prices.md: [$39.90, $24.50, "89,00", no price, not read] }
