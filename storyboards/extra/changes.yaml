id: extra_changes
title: Changes that race, fail halfway or cancel
summary: An update is applied once and whole or not at all, and a cancellation overrides what stands beside it.
track: extra
required_tools: [update_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000, higher_budget: 60000, highest_budget: 61000, product: test-product}
phases:
  - id: booking
    optional: true
    steps:
      - id: catalogue
        title: Look for a second product
        task: get_products
        doc_ref: /media-buy/task-reference/get_products
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs: [{name: offers, path: products}]
        validations: &served [{check: status_code}]

      - id: book_pair
        title: Book two packages
        task: create_media_buy
        doc_ref: &order_page /media-buy/task-reference/create_media_buy
        sample_request:
          account: *account
          packages:
            - &package {product_id: test-product, pricing_option_id: test-pricing, budget: $context.budget}
            - {product_id: $context.product, pricing_option_id: test-pricing, budget: 7000}
        if_declined:
          - product: $context.offers[1].product_id
          - product: $context.offers[0].product_id
        context_outputs: [{name: order, path: ""}]
        validations: *served

  - id: plain_booking
    optional: true
    skip_if: context.order
    steps:
      - id: book_one
        title: Book one package
        task: create_media_buy
        doc_ref: *order_page
        sample_request: {account: *account, packages: [*package]}
        if_declined: [{budget: 1000}]
        context_outputs: [{name: order, path: ""}]
        validations: *served

  - id: control
    optional: true
    skip_if: &no_order "!context.order.packages[0].package_id"
    steps:
      - id: read
        title: Read it, with its history and its webhooks
        task: get_media_buys
        doc_ref: &read_page /media-buy/task-reference/get_media_buys
        sample_request: &by_id
          account: *account
          media_buy_ids: [$context.order.media_buy_id]
          include_history: 50
          include_webhook_activity: true
        context_outputs: [{name: seen, path: media_buys}]
        validations: *served

      - id: raise_budget
        title: Raise a package's budget
        task: update_media_buy
        doc_ref: &page /media-buy/task-reference/update_media_buy
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          packages: [{package_id: "$context.order.packages[0].package_id", budget: $context.higher_budget}]
        if_declined: [{higher_budget: 6000, highest_budget: 6100}]
        context_outputs: [{name: raised, path: ""}]
        validations: *served

  # A seller who passes changes to a person may find their faults later.
  - id: bad_changes
    skip_if: "!context.raised.revision || context.raised.implementation_date == null"
    steps:
      - id: race
        title: Three updates name one revision at once
        task: update_media_buy
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          revision: $context.raised.revision
          packages: [{package_id: "$context.order.packages[0].package_id", budget: $context.highest_budget}]
        parallel_dispatch: {count: 3, same_idempotency_key: false}
        validations: [{check: refused_or_excludes, path: revision, value: $context.raised.revision}]

      - id: half_good
        title: A change to a package and to one that does not exist is refused
        task: update_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          packages:
            - {package_id: "$context.order.packages[0].package_id", budget: 62000}
            - {package_id: no-such-package, budget: 62000}
        validations: &refused [{check: error_code}]

  - id: after_bad_changes
    skip_if: "!context.seen || !context.raised.revision || context.raised.implementation_date == null"
    steps:
      - id: read_unchanged
        title: The good half of that change was not applied
        task: get_media_buys
        doc_ref: *read_page
        sample_request: *by_id
        validations: [{check: refused_or_excludes, path: "media_buys[*].packages[*].budget", value: 62000}]

  - id: metrics
    releases: ["3.1+"]
    skip_if: "!context.raised.revision || context.order.packages[0].committed_metrics[0].scope != 'standard'"
    steps:
      - id: rewrite_metrics
        title: A change to a committed metric is refused
        task: update_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          packages:
            - package_id: "$context.order.packages[0].package_id"
              committed_metrics:
                - scope: standard
                  metric_id: $context.order.packages[0].committed_metrics[0].metric_id
                  committed_at: "2020-01-01T00:00:00Z"
        validations: *refused

  - id: dropping
    optional: true
    skip_if: "!context.order.packages[1].package_id"
    steps:
      - id: report_before
        title: Ask for its delivery
        task: get_media_buy_delivery
        doc_ref: &report_page /media-buy/task-reference/get_media_buy_delivery
        sample_request: &report
          account: *account
          media_buy_ids: [$context.order.media_buy_id]
          status_filter: [pending_creatives, pending_start, active, paused]
        context_outputs: [{name: report, path: media_buy_deliveries}]
        validations: *served

      - id: cancel_package
        title: Cancel the second package
        task: update_media_buy
        doc_ref: *page
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          packages: [{package_id: "$context.order.packages[1].package_id", canceled: true}]
        context_outputs: [{name: dropped, path: ""}]
        validations: *served

  - id: after_dropping
    skip_if: >-
      !context.dropped || !context.report[0].by_package[1].impressions
      || context.report[0].by_package[1].package_id != context.order.packages[1].package_id
    steps:
      - id: report_after
        title: What the canceled package delivered is still reported
        task: get_media_buy_delivery
        doc_ref: *report_page
        sample_request: *report
        validations:
          - check: field_contains
            path: "media_buy_deliveries[*].by_package[*].package_id"
            value: $context.order.packages[1].package_id

  - id: cancellation
    optional: true
    skip_if: *no_order
    steps:
      - id: read_changed
        title: Read it after the changes
        task: get_media_buys
        doc_ref: *read_page
        sample_request: *by_id
        validations: *served

      - id: cancel
        title: Cancel it, with a new budget beside the cancellation
        task: update_media_buy
        doc_ref: *page
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          canceled: true
          packages: [{package_id: "$context.order.packages[0].package_id", budget: 63000}]
        context_outputs: [{name: canceled, path: ""}]
        validations: *served

  - id: plain_cancellation
    skip_if: "!context.order.packages[0].package_id || context.canceled || !context.raised"
    steps:
      - id: cancel_alone
        title: The seller refused that cancellation, and not for the budget beside it
        task: update_media_buy
        doc_ref: &states_page /media-buy/specification
        negative_path: payload_well_formed
        sample_request: &cancel {account: *account, media_buy_id: $context.order.media_buy_id, canceled: true}
        validations: [{check: refused_or_excludes, path: media_buy_id, value: $context.order.media_buy_id}]

  - id: finality
    skip_if: "context.canceled.media_buy_status != 'canceled' && context.canceled.status != 'canceled'"
    steps:
      - id: cancel_again
        title: It cannot be canceled again
        task: update_media_buy
        doc_ref: *states_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: *cancel
        validations: [{check: error_code, value: NOT_CANCELLABLE}]

  - id: after_cancellation
    skip_if: "!context.seen || !context.canceled"
    steps:
      - id: read_canceled
        title: The budget beside the cancellation was ignored
        task: get_media_buys
        doc_ref: *read_page
        sample_request: *by_id
        validations: [{check: refused_or_excludes, path: "media_buys[*].packages[*].budget", value: 63000}]
