# The rules compare each retry's reply with the first.
id: extra_idempotency
title: Retries of orders and updates
summary: A failure leaves its key free, a retry is never run again, and any other payload is a conflict.
track: extra
required_tools: [create_media_buy]
requires_capability: {path: adcp.idempotency.supported, equals: true}
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000}
phases:
  - id: booking
    optional: true
    steps:
      - id: spoilt_order
        title: Send an order that fails
        task: create_media_buy
        doc_ref: &page /building/by-layer/L1/security#idempotency
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          idempotency_key: &key $generate:uuid_v4#order
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: -1}]
        validations: [{check: error_code}]

      - id: book
        title: Send the corrected order under the same key
        narrative: An order with a budget of -1 was just sent under this key. Refuse that one, and leave its key free.
        task: create_media_buy
        doc_ref: *page
        sample_request:
          idempotency_key: *key
          account: *account
          packages: &packages [{product_id: test-product, pricing_option_id: test-pricing, budget: $context.budget}]
          context: {attempt: 1}
        if_declined: [{budget: 1000}]
        context_outputs: [{name: order, path: ""}]
        validations: [{check: status_code}]

  # If the failure was stored under its key, the corrected order has just been given that failure.
  - id: booking_refused
    skip_if: context.order
    steps:
      - id: fresh_key
        title: An order that was refused under the key of a failed order is refused under a new key too
        narrative: If only the new key works, the agent has stored a failed order, or accepted a budget of -1.
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, packages: *packages}

  - id: reuse
    # Only `completed` and `submitted` replies are stored.
    skip_if: "!context.order || context.order.status == 'working' || context.order.status == 'input-required'"
    steps:
      - id: retry
        title: A retry of the order succeeds, on a new session, with its fields in another order and a new context
        task: create_media_buy
        doc_ref: *page
        new_session: true
        sample_request: &retry
          idempotency_key: *key
          account: *account
          packages: [{budget: $context.budget, pricing_option_id: test-pricing, product_id: test-product}]
          context: {attempt: 2}
        validations: [{check: status_code}]

      - id: other_extension
        title: An extension counts as part of the payload
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {idempotency_key: *key, account: *account, packages: *packages, ext: {adcp_grade: {probe: true}}}
        validations: &conflict [{check: error_code, value: IDEMPOTENCY_CONFLICT}]

      - id: other_webhook
        title: A webhook's URL counts as part of the payload
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          idempotency_key: *key
          account: *account
          packages: *packages
          push_notification_config: {url: "https://buyer.example/webhooks", operation_id: other-webhook}
        # The URL may be refused first, since its host does not exist.
        validations: [{check: error_code}]

      - id: malformed_under_key
        title: A malformed order under a used key is invalid, and no conflict
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: schema_invalid
        sample_request: {idempotency_key: *key, account: *account, packages: *packages}
        validations: [{check: error_code, allowed_values: [INVALID_REQUEST, VALIDATION_ERROR]}]

      - id: anonymous_retry
        title: The stored reply is not given to a caller with no credential
        task: create_media_buy
        doc_ref: *page
        auth: none
        expect_error: true
        negative_path: payload_well_formed
        sample_request: *retry
        validations: [{check: refused_for_auth}]

  - id: updates
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: update_without_key
        title: An update with no idempotency key is refused
        task: update_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: schema_invalid
        omit_idempotency_key: true
        sample_request: {account: *account, media_buy_id: $context.order.media_buy_id, paused: false}
        validations: [{check: error_code, allowed_values: [INVALID_REQUEST, VALIDATION_ERROR]}]

      - id: other_task
        title: Another task under the order's key is a conflict
        task: update_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {idempotency_key: *key, account: *account, media_buy_id: $context.order.media_buy_id, paused: true}
        validations: *conflict

  # A seller may decline to pause, or to cancel, so each is tried and retried by itself.
  - id: pausing
    optional: true
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: pause
        title: Pause the media buy
        task: update_media_buy
        doc_ref: *page
        sample_request: &pause
          idempotency_key: &pause_key $generate:uuid_v4#pause
          account: *account
          media_buy_id: $context.order.media_buy_id
          paused: true
        context_outputs: [{name: pause, path: ""}]
        validations: [{check: status_code}]

  - id: after_pause
    skip_if: "!context.pause || context.pause.status == 'working' || context.pause.status == 'input-required'"
    steps:
      - id: retry_pause
        title: A retry of the pause succeeds
        task: update_media_buy
        doc_ref: *page
        sample_request: *pause
        validations: [{check: status_code}]

      - id: resume_under_key
        title: Another update under the pause's key is a conflict
        task: update_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          idempotency_key: *pause_key
          account: *account
          media_buy_id: $context.order.media_buy_id
          paused: false
        validations: *conflict

  - id: cancellation
    optional: true
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: cancel
        title: Cancel the media buy
        task: update_media_buy
        doc_ref: *page
        sample_request: &cancel
          idempotency_key: &cancel_key $generate:uuid_v4#cancellation
          account: *account
          media_buy_id: $context.order.media_buy_id
          canceled: true
        context_outputs: [{name: cancellation, path: ""}]
        validations: [{check: status_code}]

  - id: after_cancellation
    skip_if: >-
      !context.cancellation || context.cancellation.status == 'working'
      || context.cancellation.status == 'input-required'
    steps:
      - id: retry_cancellation
        title: A retry of the cancellation succeeds
        task: update_media_buy
        doc_ref: *page
        sample_request: *cancel
        validations: [{check: status_code}]

      - id: other_update
        title: Another update under the cancellation's key is a conflict
        task: update_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          idempotency_key: *cancel_key
          account: *account
          media_buy_id: $context.order.media_buy_id
          paused: true
        validations: *conflict

      - id: late_retry
        title: A retry of the order still succeeds once the buy has changed
        task: create_media_buy
        doc_ref: *page
        # A replay shows the buy as it was, which is no step back in its life.
        invariants: {disable: [status.monotonic]}
        sample_request: *retry
        validations: [{check: status_code}]
