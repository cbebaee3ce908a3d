databases:
  sales:
    url: sample/sales.db
    queries:
      sales_by_week:
        description: Revenue in dollars for the last eight finished weeks, oldest first, with the change on the week before.
        sql: |
          SELECT * FROM (
            SELECT week_ending, sum(dollars) AS revenue,
              round(100.0 * sum(dollars) / nullif(lag(sum(dollars)) OVER (ORDER BY week_ending), 0) - 100, 1) AS change_percent
            FROM sales WHERE week_ending < CURRENT_DATE
            GROUP BY week_ending ORDER BY week_ending DESC LIMIT 8
          ) AS latest ORDER BY week_ending
      sales_by_region:
        description: Revenue in dollars for each region in the latest finished week, highest first.
        sql: |
          SELECT region, sum(dollars) AS revenue FROM sales
          WHERE week_ending = (SELECT max(week_ending) FROM sales WHERE week_ending < CURRENT_DATE)
          GROUP BY region ORDER BY revenue DESC
