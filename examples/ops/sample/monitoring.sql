-- What monitoring.db was made from: sqlite3 monitoring.db < monitoring.sql
PRAGMA page_size = 1024;
CREATE TABLE metrics (service TEXT, time TEXT, error_percent REAL, p95_ms INTEGER, memory_mb INTEGER);
CREATE TABLE logs (service TEXT, time TEXT, level TEXT, message TEXT);

INSERT INTO metrics VALUES
  ('checkout', '2025-11-18T09:00Z', 0.2, 210, 412),
  ('checkout', '2025-11-18T09:05Z', 0.3, 205, 415),
  ('checkout', '2025-11-18T09:10Z', 0.2, 214, 411),
  ('checkout', '2025-11-18T09:15Z', 17.8, 198, 388),
  ('checkout', '2025-11-18T09:20Z', 18.4, 201, 392),
  ('search', '2025-11-18T09:00Z', 0.1, 95, 1180),
  ('search', '2025-11-18T09:05Z', 0.1, 140, 1420),
  ('search', '2025-11-18T09:10Z', 0.4, 610, 1690),
  ('search', '2025-11-18T09:15Z', 2.9, 2300, 1930),
  ('search', '2025-11-18T09:20Z', 9.6, 4800, 2040),
  ('mailer', '2025-11-18T09:10Z', 0, 320, 150),
  ('mailer', '2025-11-18T09:15Z', 61.5, 9800, 152),
  ('mailer', '2025-11-18T09:20Z', 64.2, 9900, 151);

INSERT INTO logs VALUES
  ('checkout', '2025-11-18T09:03Z', 'warn', 'Card declined by the issuer'),
  ('checkout', '2025-11-18T09:12Z', 'info', 'Deployed version 2.14.0, replacing 2.13.2'),
  ('checkout', '2025-11-18T09:13Z', 'error', 'TypeError: address.postcode is undefined in quoteShipping'),
  ('checkout', '2025-11-18T09:19Z', 'error', 'TypeError: address.postcode is undefined in quoteShipping'),
  ('search', '2025-11-11T14:30Z', 'info', 'Deployed version 5.2.1, replacing 5.2.0'),
  ('search', '2025-11-18T09:11Z', 'warn', 'The query cache holds 840000 entries'),
  ('search', '2025-11-18T09:19Z', 'error', 'Out of memory: heap limit of 2048 MB reached'),
  ('mailer', '2025-11-18T09:09Z', 'info', 'Sent 120 messages'),
  ('mailer', '2025-11-18T09:14Z', 'error', 'The outside mail provider answered 503: down for maintenance');
