id: extra_delivery
title: Delivery reports and feedback
summary: A buy is reported on by dimension, by window and by date, and feedback on it is acknowledged.
track: extra
required_tools: [get_media_buy_delivery]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000}
phases:
  - id: booking
    optional: true
    steps:
      - id: catalogue
        title: Read what the products say of their reports
        task: get_products
        doc_ref: /media-buy/task-reference/get_products
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        validations: [{check: status_code}]

      - id: book
        title: Book a media buy that starts at once
        task: create_media_buy
        doc_ref: /media-buy/task-reference/create_media_buy
        sample_request:
          account: *account
          start_time: asap
          packages:
            - {product_id: test-product, pricing_option_id: test-pricing, budget: $context.budget}
        if_declined: [{budget: 1000}]
        context_outputs: [{name: order, path: ""}]
        validations: &served [{check: status_code}]

  # A seller may refuse what its product does not offer. The rules judge each answer.
  - id: reports
    optional: true
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: by_dimension
        title: Ask for each kind of breakdown
        task: get_media_buy_delivery
        doc_ref: &page /media-buy/task-reference/get_media_buy_delivery
        sample_request:
          account: *account
          media_buy_ids: &ids [$context.order.media_buy_id]
          status_filter: &open [pending_creatives, pending_start, active, paused]
          reporting_dimensions:
            geo: {geo_level: country, limit: 1}
            device_type: {}
            device_platform: {}
            audience: {}
            placement: {}
        validations: *served

      - id: by_date
        title: Ask for two days
        task: get_media_buy_delivery
        doc_ref: *page
        sample_request:
          account: *account
          media_buy_ids: *ids
          status_filter: *open
          start_date: "2026-03-01"
          end_date: "2026-03-03"
        validations: *served

  - id: windows
    optional: true
    releases: ["3.1+"]
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: by_day
        title: Ask for daily windows
        task: get_media_buy_delivery
        doc_ref: *page
        sample_request:
          account: *account
          media_buy_ids: *ids
          status_filter: *open
          time_granularity: daily
          include_window_breakdown: true
        validations: *served

      - id: by_hour
        title: Ask for hourly windows
        task: get_media_buy_delivery
        doc_ref: *page
        sample_request:
          account: *account
          media_buy_ids: *ids
          status_filter: *open
          time_granularity: hourly
          include_window_breakdown: true
        validations: *served

  - id: feedback
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: feedback
        title: Feedback on it is acknowledged
        task: provide_performance_feedback
        doc_ref: /media-buy/task-reference/provide_performance_feedback
        negative_path: payload_well_formed
        sample_request:
          media_buy_id: $context.order.media_buy_id
          measurement_period: {start: "2026-03-01T00:00:00Z", end: "2026-03-03T00:00:00Z"}
          performance_index: 1.2
        validations:
          - check: not_refused_with  # a seller may want the buy to have run in that period
            allowed_values: [MEDIA_BUY_NOT_FOUND, REFERENCE_NOT_FOUND, UNSUPPORTED_FEATURE]
