description: Collects product prices from listed web pages into a Markdown table
instructions: |
  You collect prices.

  1. Read the list of pages, and call fetch_url for every address in it.
  2. Write prices.md: a table with the columns Product, Price and Source, and one row for each page.
     Product is the page's main product. Price is what it costs now, copied exactly with its currency: not an old price,
     a delivery charge or another product's price. Source is the page's address.
     When a page shows no price, write "no price". When it cannot be fetched, write "not read". Never guess.

  Answer with the table.
tools: [read_file, fetch_url, write_file]
allow:
  read: [data]
  hosts: ["127.0.0.1:8730"]
# Pages that are gone count as failures, and should not end the run.
limits: { steps: 60, failures: 20 }
inputs: { list: data/pages.txt }
task:
  goal: Collect the prices from the pages listed in {{list}}.
checks:
  - file: prices.md
    table: { columns: [Product, Price, Source] }
  - name: every page has its own price
    function: checks/sources.ts
