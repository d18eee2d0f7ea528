id: extra_direct_buy
title: Listing, buying and controlling in AdCP 3.2
summary: Products are listed under filters, one is bought, and controls that conflict are refused.
track: extra
introduced_in: "3.2"
required_tools: [list_products]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: listing
    optional: true
    steps:
      - id: list
        title: List products
        task: list_products
        doc_ref: &page /media-buy/task-reference/list_products
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs:
          - {name: listed, path: ""}
          - {name: offer, path: "products[*]", where: [{path: /pricing_options/0/fixed_price, operator: present}]}
        validations: &served [{check: status_code}]

      - id: list_filtered
        title: List those that are not guaranteed
        task: list_products
        doc_ref: *page
        sample_request: {account: *account, criteria: {offer_filters: {delivery_type: non_guaranteed}}}
        validations: *served

  - id: forecasts
    optional: true
    skip_if: "!context.listed.feed_version"
    steps:
      - id: list_forecasts
        title: Ask for forecasts, unless the feed is as it was
        task: list_products
        doc_ref: *page
        sample_request: {account: *account, fields: [product_id, name, forecast], if_feed_version: $context.listed.feed_version}
        validations: *served

  - id: buying
    optional: true
    skip_if: "!context.offer || !context.listed.feed_version || context.listed.pricing_version"
    steps:
      - id: buy
        title: Buy one
        task: buy_products
        doc_ref: &buy_page /media-buy/task-reference/buy_products
        sample_request:
          account: *account
          feed_version: $context.listed.feed_version
          start_time: asap
          end_time: "2099-03-31T00:00:00Z"
          purchases: &purchases
            - product_id: $context.offer.product_id
              pricing_option_id: $context.offer.pricing_options[0].pricing_option_id
              budget: 60000
        context_outputs: [{name: order, path: ""}]
        validations: *served

  - id: buying_at_listed_prices
    optional: true
    skip_if: "!context.offer || !context.listed.feed_version || !context.listed.pricing_version"
    steps:
      - id: buy_priced
        title: Buy one, at the version of the prices that were listed
        task: buy_products
        doc_ref: *buy_page
        sample_request:
          account: *account
          feed_version: $context.listed.feed_version
          pricing_version: $context.listed.pricing_version
          start_time: asap
          end_time: "2099-03-31T00:00:00Z"
          purchases: *purchases
        context_outputs: [{name: order, path: ""}]
        validations: *served

  - id: control
    optional: true
    skip_if: "!context.order.revision"
    steps:
      - id: rename
        title: Give it a name
        task: control_media_buy
        doc_ref: &control_page /media-buy/task-reference/control_media_buy
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          revision: $context.order.revision
          name: Spring plan
        context_outputs: [{name: renamed, path: ""}]
        validations: *served

  - id: bad_controls
    skip_if: "!context.renamed.revision || context.renamed.revision == context.order.revision"
    steps:
      - id: package_twice
        title: A control that names one package twice is refused
        task: control_media_buy
        doc_ref: *control_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          revision: $context.renamed.revision
          packages:
            - {package_id: "$context.order.purchase_bindings[0].package_id", paused: true}
            - {package_id: "$context.order.purchase_bindings[0].package_id", paused: false}
        validations: [{check: error_code}]

      - id: stale_control
        title: A control that names an earlier revision is a conflict
        task: control_media_buy
        doc_ref: *control_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          revision: $context.order.revision
          name: Summer plan
        validations: [{check: error_code, value: CONFLICT}]
