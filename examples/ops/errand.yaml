server:
  triggers:
    alerts: { agent: ops, secretEnv: ALERTS_SECRET }

databases:
  monitoring:
    url: sample/monitoring.db
    queries:
      read_metrics:
        description: The latest metrics of one service, newest first.
        sql: >-
          SELECT time, error_percent, p95_ms, memory_mb FROM metrics
          WHERE service = :service ORDER BY time DESC LIMIT 12
        parameters: { service: string }
      read_logs:
        description: The latest log lines of one service, newest first. Deployments are among them.
        sql: SELECT time, level, message FROM logs WHERE service = :service ORDER BY time DESC LIMIT 40
        parameters: { service: string }

commands:
  runbook:
    description: Roll a service back to its previous version, or restart it.
    command: node
    args: [sample/ctl.mjs, "http://127.0.0.1:8710", "{{action}}", "{{service}}"]
    parameters:
      action: { enum: [rollback, restart] }
      service: { enum: [checkout, search, mailer] }
