# Known failures for `adcp-grade run --baseline`. They are shown, and do not fail the run.
# Any other failure does, and so does an entry here that has begun to pass.
format_version: 1
known_failures:
  - id: smoke_discovery/errors/refuse_unknown_version
    check: field_value context.correlation_id
    reason: Fixed in the next release
  - id: buy/p/create
    check: field_value packages[*].status
    reason: ""
  - id: buy/p/old
    check: field_value total
    reason: ""
  - id: tour/invariants/status.monotonic
    check: "invariant"
    reason: ""
  - id: shape/p/list
    check: response_schema /products/* required name
    reason: ""
