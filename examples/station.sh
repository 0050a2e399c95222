#!/usr/bin/env bash
# One cycle at a station with curl: pick, turn the first grasp down, and report that the second was lifted.
#   examples/station.sh [URL]
set -euo pipefail
station=${1:-http://127.0.0.1:8750}
headers=$(mktemp)
trap 'rm -f "$headers"' EXIT
ask() { curl --silent --show-error --fail-with-body --max-time 15 --dump-header "$headers" --data "$2" "$station/$1"; }

ask pick '{"min_score": 0.6}'
plan=$(grep -i '^graspd-plan:' "$headers" | tr -d '\r' | cut -d ' ' -f 2)
ask next "{\"plan\": \"$plan\"}"
ask report "{\"plan\": \"$plan\", \"succeeded\": true}"
