id: smoke_media_buy
title: A media buy from booking to cancellation
summary: A seller refuses bad orders, books a good one only once, reports on it and cancels it.
track: smoke
required_tools: [create_media_buy]
prerequisites:
  test_kit: test_kits/smoke.yaml
phases:
  - id: refusals
    steps:
      - id: unknown_media_buy
        title: An update to a media buy that does not exist is refused
        task: update_media_buy
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: &account
            brand: &brand {domain: fernhill-cycles.example}
            operator: northgate-media.example
          media_buy_id: smoke-no-such-media-buy
          paused: true
        validations:
          - {check: error_code, value: MEDIA_BUY_NOT_FOUND}

      # `test-product` stands for any product that the agent offers.
      - id: reversed_dates
        title: A flight that ends before it starts is refused
        task: create_media_buy
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          brand: *brand
          start_time: "2099-06-01T00:00:00Z"
          end_time: "2099-05-01T00:00:00Z"
          packages: &packages
            - {product_id: test-product, pricing_option_id: test-pricing, budget: 5000}
        validations:
          - {check: error_code, allowed_values: [INVALID_REQUEST, VALIDATION_ERROR]}

      - id: missing_idempotency_key
        title: An order without an idempotency key is refused
        task: create_media_buy
        expect_error: true
        negative_path: payload_well_formed
        omit_idempotency_key: true
        sample_request: {account: *account, brand: *brand, packages: *packages}
        validations:
          - {check: error_code, allowed_values: [INVALID_REQUEST, VALIDATION_ERROR]}

  # A seller may pass an order to a person for approval. Then there is no buy to go on with.
  - id: booking
    optional: true
    steps:
      - id: book
        title: Book a media buy
        task: create_media_buy
        sample_request: &order
          idempotency_key: $generate:uuid_v4#order
          account: *account
          brand: *brand
          packages: *packages
        context_outputs:
          - {name: booked, path: media_buy_id}

  - id: retry
    skip_if: "!context.booked"
    requires_capability: {path: adcp.idempotency.supported, equals: true}
    steps:
      - id: book_again
        title: The same order again gets the same media buy
        task: create_media_buy
        sample_request: *order
        validations:
          - {check: field_value, path: media_buy_id, value: $context.booked}
          - {check: field_value, path: replayed, value: true}

  - id: reporting
    skip_if: "!context.booked"
    steps:
      - id: read
        title: The media buy can be read back
        task: get_media_buys
        sample_request: &by_id {account: *account, media_buy_ids: [$context.booked]}
        validations:
          - {check: field_value, path: "media_buys[0].media_buy_id", value: $context.booked}
          - {check: field_present, path: "media_buys[0].packages[0].package_id"}
          - {check: field_absent, path: "media_buys[1]"}

      - id: report
        title: Its delivery can be asked for
        task: get_media_buy_delivery
        sample_request: *by_id
        validations:
          - {check: field_present, path: reporting_period.start}
          - {check: field_present, path: currency}

  # A seller may decline to cancel.
  - id: cancellation
    optional: true
    skip_if: "!context.booked"
    steps:
      - id: cancel
        title: Cancel the media buy
        task: update_media_buy
        sample_request: &cancel {account: *account, media_buy_id: $context.booked, canceled: true}
        context_outputs:
          - {name: canceled, path: media_buy_id}

  - id: after_cancellation
    skip_if: "!context.canceled"
    steps:
      - id: read_canceled
        title: The media buy stays on record as canceled
        task: get_media_buys
        sample_request: *by_id
        validations:
          - {check: field_value, path: "media_buys[0].status", value: canceled}

      - id: resume_canceled
        title: It cannot be resumed
        task: update_media_buy
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, media_buy_id: $context.booked, paused: false}
        validations:
          - {check: error_code, value: INVALID_STATE}

      - id: cancel_again
        title: It cannot be canceled twice
        task: update_media_buy
        expect_error: true
        negative_path: payload_well_formed
        sample_request: *cancel
        validations:
          - {check: error_code, value: NOT_CANCELLABLE}
