databases:
  company:
    # A sample. For your own, write ${COMPANY_DATABASE_URL} here and a postgres:// URL in .env.
    url: data/sample.db
    maxRows: 20
    timeout: 5s
    # Every query joins staff on :user, which comes from the run and never from the model.
    queries:
      find_customer:
        description: Find customers by a part of the name.
        parameters:
          name: { min: 2 }
        sql: |
          SELECT c.id AS customer, c.name, c.city, c.tier
          FROM customers c JOIN staff s ON s.department = c.department AND s.login = :user
          WHERE replace(lower(c.name), lower(:name), '') <> lower(c.name) ORDER BY c.id
      list_projects:
        description: List one customer's projects.
        parameters:
          customer: { pattern: 'C-\d+', description: A customer number from find_customer }
        sql: |
          SELECT p.id AS project, p.name, p.status, p.due
          FROM projects p JOIN customers c ON c.id = p.customer
          JOIN staff s ON s.department = c.department AND s.login = :user
          WHERE c.id = :customer ORDER BY p.id
      get_project:
        description: Get one project, with its customer and contract number.
        parameters:
          project: { pattern: 'P-\d+' }
        sql: |
          SELECT p.id AS project, p.name, p.status, p.due, c.name AS customer_name, k.id AS contract
          FROM projects p JOIN customers c ON c.id = p.customer
          JOIN staff s ON s.department = c.department AND s.login = :user
          LEFT JOIN contracts k ON k.project = p.id
          WHERE p.id = :project
      list_orders:
        description: List one project's orders, with their total.
        parameters:
          project: { pattern: 'P-\d+' }
        sql: |
          SELECT o.id AS "order", o.item, o.status, o.amount_eur, round(sum(o.amount_eur) OVER (), 2) AS project_total_eur
          FROM orders o JOIN projects p ON p.id = o.project JOIN customers c ON c.id = p.customer
          JOIN staff s ON s.department = c.department AND s.login = :user
          WHERE p.id = :project ORDER BY o.id
      get_order:
        description: Get one order, with its project number.
        parameters:
          order: { pattern: 'O-\d+' }
        sql: |
          SELECT o.id AS "order", o.item, o.status, o.amount_eur, o.project
          FROM orders o JOIN projects p ON p.id = o.project JOIN customers c ON c.id = p.customer
          JOIN staff s ON s.department = c.department AND s.login = :user
          WHERE o.id = :order
      get_contract:
        description: Get one contract, with its value and last day.
        parameters:
          contract: { pattern: 'K-\d+' }
        sql: |
          SELECT k.id AS contract, k.project, k.status, k.value_eur, k.ends
          FROM contracts k JOIN projects p ON p.id = k.project JOIN customers c ON c.id = p.customer
          JOIN staff s ON s.department = c.department AND s.login = :user
          WHERE k.id = :contract
