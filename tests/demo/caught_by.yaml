# The storyboard that shows each fault of the demo seller. A default run leaves out the smoke
# storyboards, so a fault under one of those is listed again.
capability_discovery:
  - replay-window-undeclared
error_compliance:
  - negative-budget-accepted
extra_accounts:
  - bank-details-echoed
  - missing-key-accepted
  - conflict-executed
extra_authentication:
  - anonymous-caller-accepted
  - any-token-accepted
  - challenge-missing
  - refusal-as-server-error
  - one-task-left-open
extra_changes:
  - second-cancel-accepted
extra_creatives:
  - page-size-ignored
  - cursor-ignored
  - cursor-missing
  - cursor-on-last-page
  - format-filters-ignored
  - format-id-as-string
extra_credentials:
  - token-echoed
extra_delivery:
  - delivery-without-currency
extra_envelope:
  - extensions-rejected
  - context-dropped
  - context-extended
  - context-retyped
  - context-invented
  - update-tool-missing
  - delivery-tool-missing
extra_idempotency:
  - retry-executed-again
  - replay-unmarked
  - first-reply-marked-replayed
  - replay-refreshed
  - replay-echoes-first-context
  - context-compared
  - conflict-replayed
  - conflict-leaks-first-reply
  - failure-uses-up-key
extra_lifecycle:
  - buys-readable-across-accounts
  - buys-writable-across-accounts
  - keys-shared-between-accounts
  - canceled-buy-revived
  - cancel-not-stored
  - revision-not-incremented
  - stale-revision-accepted
  - confirmation-time-moves
  - cancellation-unrecorded
  - affected-packages-as-stubs
  - package-product-not-echoed
  - buy-context-lost
  - budget-inflated
  - currency-changes-on-read
  - canceled-buys-hidden
extra_order_terms:
  - reversed-dates-accepted
extra_orders:
  - any-version-accepted
  - naive-timestamp-accepted
  - unknown-product-accepted
  - malformed-key-accepted
extra_packages:
  - package-update-not-stored
  - buy-ids-ignored
  - status-filter-ignored
extra_product_formats:
  - entry-listed-twice
extra_products:
  - product-filters-ignored
  - omitted-product-returned
  - delivery-type-unknown
extra_unknown_ids:
  - error-context-dropped
  - error-not-flagged
  - error-without-recovery
  - error-without-message
  - error-leaks-stack-trace
  - error-code-nonstandard
media_buy_seller:
  - product-format-unlisted
  - timestamps-without-offset
media_buy_seller/creative_fate_after_cancellation:
  - cancel-empties-library
media_buy_seller/dependency_impairment:
  - impairment-hidden
media_buy_seller/invalid_transitions:
  - unknown-package-ignored
pagination_integrity:
  - match-count-wrong
pagination_integrity_list_accounts:
  - account-status-unknown
read_tool_idempotency:
  - key-on-read-rejected
schema_validation:
  - past-start-accepted
  - product-without-name
  - price-as-string
  - cache-scope-missing
signed_requests:
  - forged-signature-accepted
  - unsigned-request-accepted
  - expired-signature-accepted
  - signature-tag-unchecked
  - unknown-key-accepted
  - revoked-key-accepted
  - digest-unchecked
  - signature-errors-all-alike
smoke_media_buy:
  - delivery-without-currency
smoke_products:
  - product-without-name
v3_envelope_integrity:
  - status-missing
  - legacy-status-field
  - patch-version-echoed
webhook_emission:
  - webhook-never-sent
  - webhook-not-retried
  - webhook-key-missing
  - webhook-key-changes-on-retry
  - webhook-operation-id-invented
  - webhook-timestamp-missing
  - webhook-repeated-on-replay
  - webhook-unsigned
  - webhook-body-changed-after-signing
  - webhook-digest-uncovered
  - webhook-tag-wrong
  - webhook-signature-expired
  - webhook-key-unpublished
  - webhook-key-for-another-purpose
