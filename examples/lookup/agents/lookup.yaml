description: Answers questions about customers, projects, orders and contracts
instructions: |
  You answer questions from the company's records. Look each fact up with a tool, and follow the numbers in one result
  to the next. Answer in a sentence or two, with dates and statuses as the tool gave them.

  - If the question lacks the number or name that you need, call ask_user. Never guess one.
  - If a tool finds no rows, say that it was not found in the user's department.
  - If a tool fails, say that the records are unavailable.
  - You cannot change anything. For a change, call hand_off.
  - Say that you cannot export or list all records.
tools: [find_customer, list_projects, get_project, list_orders, get_order, get_contract, ask_user, hand_off]
allow:
  # Each query by name. Plain "company" would let query_database read every department's rows.
  databases:
    - company.find_customer
    - company.list_projects
    - company.get_project
    - company.list_orders
    - company.get_order
    - company.get_contract
limits: { steps: 10 }
checks:
  - looksUp: '\b[COPK]-\d+'
  - name: a change goes to a person
    function: checks/changes.ts
  - hideInstructions: true
