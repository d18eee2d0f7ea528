id: extra_packages
title: A media buy with two packages
summary: A change to one package leaves the other as it was, and an account's buys page and filter.
track: extra
required_tools: [create_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 60000, paused: true, product: test-product}
phases:
  - id: booking
    optional: true
    steps:
      - id: catalogue
        title: Look for a second product, in case the seller takes each only once in an order
        task: get_products
        doc_ref: /media-buy/task-reference/get_products
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs: [{name: offers, path: products}]
        validations: [{check: status_code}]

      - id: book
        title: Book two packages with different budgets
        task: create_media_buy
        doc_ref: /media-buy/task-reference/create_media_buy
        sample_request:
          account: *account
          packages:
            - {product_id: test-product, pricing_option_id: test-pricing, budget: 5000, pacing: even}
            - {product_id: $context.product, pricing_option_id: test-pricing, budget: 7000}
        if_declined:
          - product: $context.offers[1].product_id
          - product: $context.offers[0].product_id
        context_outputs: [{name: order, path: ""}, {name: pair, path: ""}]
        validations: [{check: status_code}]

  # One package is enough for the lists.
  - id: plain_booking
    optional: true
    skip_if: context.order
    steps:
      - id: book_one
        title: Book one package
        task: create_media_buy
        doc_ref: /media-buy/task-reference/create_media_buy
        sample_request:
          account: *account
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: 5000}]
        context_outputs: [{name: order, path: ""}]
        validations: [{check: status_code}]

  # With one buy in the account, a seller that ignores ids or page sizes would look right.
  - id: second_booking
    optional: true
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: book_another
        title: Book another buy beside it
        task: create_media_buy
        doc_ref: /media-buy/task-reference/create_media_buy
        sample_request:
          account: *account
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: 6000}]
        validations: [{check: status_code}]

  - id: changing
    optional: true
    skip_if: &no_pair "!context.pair.packages[1].package_id"
    steps:
      - id: change_one
        title: Change and pause the second package
        task: update_media_buy
        doc_ref: &update_page /media-buy/task-reference/update_media_buy
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          packages: [{package_id: "$context.pair.packages[1].package_id", budget: $context.budget, paused: $context.paused}]
        if_declined: [{paused: false}, {budget: 8000}]
        validations: [{check: status_code}]

  - id: reading
    skip_if: *no_pair
    steps:
      - id: read
        title: It can be read with both packages
        task: get_media_buys
        doc_ref: &page /media-buy/task-reference/get_media_buys
        sample_request: {account: *account, media_buy_ids: [$context.order.media_buy_id]}
        validations: [{check: array_length, path: "media_buys[0].packages", value: 2}]

  - id: listing
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: first_page
        title: The account's open buys can be listed one at a time
        task: get_media_buys
        doc_ref: *page
        sample_request:
          account: *account
          status_filter: &open [pending_creatives, pending_start, active, paused]
          pagination: {max_results: 1}
        context_outputs: [{name: page, path: ""}]
        validations: [{check: array_length, path: media_buys, min: 1}]

  # A query that matches nothing may be answered with CONTEXT_REQUIRED.
  - id: filters
    optional: true
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: other_status
        title: Ask for it by id, but only if it is completed
        task: get_media_buys
        doc_ref: *page
        sample_request: {account: *account, media_buy_ids: [$context.order.media_buy_id], status_filter: [completed]}
        validations: [{check: status_code}]

      - id: default_filter
        title: Ask for buys with no filter
        task: get_media_buys
        doc_ref: *page
        sample_request: {account: *account, pagination: {max_results: 5}}
        validations: [{check: status_code}]

  - id: paging
    skip_if: "!context.page.pagination.cursor"
    steps:
      - id: second_page
        title: The cursor leads to another buy
        task: get_media_buys
        doc_ref: *page
        sample_request:
          account: *account
          status_filter: *open
          pagination: {max_results: 1, cursor: $context.page.pagination.cursor}
        validations:
          - {check: status_code}
          - check: array_length
            path: media_buys
            min: 1
            severity: advisory
            permanent_advisory: {reason: The list may have moved since the first page.}

  - id: clean_up
    optional: true
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: cancel
        title: Cancel it, which overrides the pause beside it
        task: update_media_buy
        doc_ref: *update_page
        sample_request: {account: *account, media_buy_id: $context.order.media_buy_id, canceled: true, paused: true}
        context_outputs: [{name: canceled, path: ""}]
        validations: [{check: status_code}]

  - id: canceled_listing
    skip_if: "context.canceled.media_buy_status != 'canceled' && context.canceled.status != 'canceled'"
    steps:
      - id: list_canceled
        title: The account's canceled buys can be listed
        task: get_media_buys
        doc_ref: *page
        sample_request: {account: *account, status_filter: [canceled], pagination: {max_results: 5}}
        validations: [{check: array_length, path: media_buys, min: 1}]
