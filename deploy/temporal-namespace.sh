#!/bin/sh
# Prepares the namespace TEMPORAL_NAMESPACE at TEMPORAL_ADDRESS for Errand. It can be run again.
set -eu
namespace=${TEMPORAL_NAMESPACE:-default}

# A server takes connections before it is ready, and learns of a new namespace some seconds after making it.
patiently() {
  tries=1
  until "$@"; do
    [ "$tries" -lt 60 ] || return 1
    tries=$((tries + 1))
    sleep 2
  done
}

# History is the audit trail, so it is kept for thirty years. A namespace that exists keeps its own setting.
make_namespace() {
  temporal operator namespace describe -n "$namespace" >/dev/null 2>&1 ||
    temporal operator namespace create -n "$namespace" --retention 262800h
}

patiently make_namespace
patiently temporal operator search-attribute create -n "$namespace" \
  --name ErrandAgent --type Keyword --name ErrandState --type Keyword
