#!/bin/sh
# Makes or upgrades Temporal's tables. It runs at every start, and leaves a current schema alone.
set -eu

migrate() {
  tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u errand --db $1"
  $tool setup-schema -v 0.0
  $tool update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

migrate temporal temporal
migrate temporal_visibility visibility
