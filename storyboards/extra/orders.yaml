id: extra_orders
title: Orders that a seller must refuse
summary: Once a good order has been booked, each of its fields is spoilt in turn.
track: extra
required_tools: [create_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000}
phases:
  # A seller who passes orders to a person may find their faults later, so it is not graded here.
  # `test-product` and `test-pricing` stand for an offer of the agent's own.
  - id: control
    optional: true
    steps:
      - id: book
        title: Book a good order
        task: create_media_buy
        doc_ref: &page /media-buy/task-reference/create_media_buy
        sample_request:
          account: &account {brand: &brand {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          packages: &packages
            - &package {product_id: test-product, pricing_option_id: test-pricing, budget: $context.budget}
        if_declined: [{budget: 1000}]
        context_outputs: [{name: order, path: ""}]
        validations: [{check: status_code}]

      - id: catalogue
        title: Look for a product with a minimum spend
        task: get_products
        doc_ref: /media-buy/task-reference/get_products
        sample_request: {account: *account}
        context_outputs:
          - name: with_minimum
            path: "products[*]"
            where: [{path: /pricing_options/0/min_spend_per_package, operator: present}]
        validations: [{check: status_code}]

  - id: references
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: unknown_product
        title: An order is refused whole if one of its products does not exist
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages: [*package, {product_id: no-such-product, pricing_option_id: standard, budget: $context.budget}]
          context: {correlation_id: unknown-product}
        validations: &refused [{check: error_code}]

      - id: unknown_pricing_option
        title: A pricing option that the product does not have is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages: [{product_id: test-product, pricing_option_id: no-such-option, budget: $context.budget}]
        validations: *refused

      - id: unknown_format
        title: A format that the product does not have is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: $context.budget
              format_ids: [{agent_url: "https://creative.adcontextprotocol.org", id: no_such_format}]
        validations: *refused

  - id: values
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: dates_without_offset
        title: Dates with no time zone are refused
        task: create_media_buy
        doc_ref: /building/by-layer/L1/security
        expect_error: true
        negative_path: schema_invalid
        sample_request:
          account: *account
          brand: *brand
          start_time: "2099-05-01T00:00:00"
          end_time: "2099-06-01T00:00:00"
          packages: *packages
        validations: &invalid [{check: error_code, allowed_values: [INVALID_REQUEST, VALIDATION_ERROR]}]

      - id: no_end_time
        title: An order with no end_time is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: schema_invalid
        sample_request: {account: *account, brand: *brand, start_time: &start "2099-05-01T00:00:00Z", packages: *packages}
        validations: *invalid

  # These are refused before anybody looks at the order, so it need only have been accepted.
  - id: envelope
    skip_if: "!context.order"
    steps:
      - id: unsupported_version
        title: An order in a major version that the agent does not speak is refused
        task: create_media_buy
        doc_ref: /reference/versioning
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {adcp_major_version: 99, account: *account, packages: *packages}
        validations: [{check: error_code, value: VERSION_UNSUPPORTED}]

      - id: short_key
        title: An idempotency key of under 16 characters is refused
        task: create_media_buy
        doc_ref: /building/by-layer/L1/security#idempotency
        expect_error: true
        negative_path: schema_invalid
        sample_request:
          idempotency_key: too-short
          account: *account
          brand: *brand
          start_time: *start
          end_time: "2099-06-01T00:00:00Z"
          packages: *packages
        validations: *invalid

  - id: minimum_spend
    skip_if: "!context.order.media_buy_id || !context.with_minimum.pricing_options[0].min_spend_per_package"
    steps:
      - id: below_minimum
        title: A budget below the pricing option's minimum is refused
        task: create_media_buy
        doc_ref: /media-buy/specification
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: $context.with_minimum.product_id
              pricing_option_id: $context.with_minimum.pricing_options[0].pricing_option_id
              budget: 0.001
        validations: *refused

  - id: clean_up
    optional: true
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: cancel
        title: Cancel the good order
        task: update_media_buy
        doc_ref: /media-buy/task-reference/update_media_buy
        sample_request: {account: *account, media_buy_id: $context.order.media_buy_id, canceled: true}
        validations: [{check: status_code}]
