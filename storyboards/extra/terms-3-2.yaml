id: extra_terms_3_2
title: Names, totals, bids and targeting in AdCP 3.2
summary: A buy keeps its name and its currency, and terms that contradict one another are refused.
track: extra
introduced_in: "3.2"
required_tools: [create_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000, name: "Zoë's spring plan"}
phases:
  # A seller who passes orders to a person may find their faults later, so it is not graded here.
  - id: control
    optional: true
    steps:
      - id: book
        title: Book a good order, with a name
        task: create_media_buy
        doc_ref: &page /media-buy/task-reference/create_media_buy
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          name: $context.name
          packages: &packages
            - {product_id: test-product, pricing_option_id: test-pricing, budget: $context.budget}
        if_declined: [{budget: 1000}]
        context_outputs: [{name: order, path: ""}]
        validations: &served [{check: status_code}]

      - id: capabilities
        title: Read what the seller declares
        task: get_adcp_capabilities
        doc_ref: /protocol/get_adcp_capabilities
        sample_request: {}
        context_outputs:
          - {name: declared, path: ""}
        validations: *served

  - id: naming
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: read_named
        title: A read shows its name
        task: get_media_buys
        doc_ref: /media-buy/task-reference/get_media_buys
        sample_request: {account: *account, media_buy_ids: [$context.order.media_buy_id]}
        validations: [{check: field_value, path: "media_buys[0].name", value: $context.name}]

  - id: contradictions
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: two_ways_to_bid
        title: A bidding policy beside a bid_price is refused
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
              bid_price: 50
              bidding: {max_bid: 60}
        validations: &refused [{check: error_code}]

      - id: region_both_ways
        title: A region that is included and excluded is refused
        task: create_media_buy
        doc_ref: &targeting /media-buy/advanced-topics/targeting
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: $context.budget
              targeting_overlay: {geo_regions: [US-CA], geo_regions_exclude: [US-CA]}
        validations: *refused

      - id: unknown_region
        title: A region that does not exist is refused
        task: create_media_buy
        doc_ref: *targeting
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: $context.budget
              targeting_overlay: {geo_regions: [US-CA, US-ZZ9]}
        validations: *refused

      - id: reversed_ages
        title: An age range that ends before it starts is refused
        task: create_media_buy
        doc_ref: *targeting
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: $context.budget
              targeting_overlay: {demographics: {age: {min: 50, max: 25, include_unknown: false}}}
        validations: *refused

      - id: contradictory_brief
        title: A brief that contradicts the targeting is refused
        task: get_products
        doc_ref: /media-buy/product-discovery/brief-expectations
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          buying_mode: brief
          brief: US only. No delivery outside the United States.
          targeting_overlay: {geo_countries: [FR]}
        validations: *refused

  - id: totals
    skip_if: "!context.order.media_buy_id || !context.order.currency"
    steps:
      - id: wrong_total
        title: A total that is not the packages' sum is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          total_budget: &wrong_total {amount: 987654, currency: $context.order.currency}
          packages: *packages
        validations: *refused

      - id: wrong_new_total
        title: A new total that is not the packages' sum is refused
        task: update_media_buy
        doc_ref: &update_page /media-buy/task-reference/update_media_buy
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          total_budget: *wrong_total
          packages: [{package_id: "$context.order.packages[0].package_id", budget: 60000}]
        validations: *refused

  - id: currencies
    skip_if: "!context.order.media_buy_id || !context.order.packages[0].budget || context.order.currency == 'ISK'"
    steps:
      - id: other_currency
        title: A total in another currency than the pricing option's is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          total_budget: &in_kronur {amount: "$context.order.packages[0].budget", currency: ISK}
          packages: *packages
        validations: *refused

      - id: new_currency
        title: A change of currency is refused
        task: update_media_buy
        doc_ref: *update_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          total_budget: *in_kronur
        validations: *refused

  - id: fixed_budgets_only
    skip_if: "!context.order.media_buy_id || !context.order.currency || !context.declared || context.declared.media_buy.features.seller_optimized_budget"
    steps:
      - id: undeclared_optimization
        title: A shared budget that the seller does not declare is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          total_budget: &total {amount: 60000, currency: $context.order.currency}
          budget_allocation: &shared {mode: seller_optimized, optimization_goals: [{kind: metric, metric: clicks}]}
          packages: *packages
        validations: [{check: error_code, value: UNSUPPORTED_FEATURE}]

  - id: shared_budgets
    skip_if: "!context.order.media_buy_id || !context.order.currency || !context.declared.media_buy.features.seller_optimized_budget"
    steps:
      - id: minimum_over_total
        title: A minimum spend above the total is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          total_budget: *total
          budget_allocation: *shared
          packages: [{product_id: test-product, pricing_option_id: test-pricing, min_spend_target: 70000}]
        validations: *refused

  # A seller may refuse these. If it takes them, the rules read what it says of them.
  - id: extras
    optional: true
    skip_if: "!context.order.media_buy_id || !context.order.currency"
    steps:
      - id: new_total
        title: Set a new total, and leave the packages to the seller
        task: update_media_buy
        doc_ref: *update_page
        sample_request:
          account: *account
          media_buy_id: $context.order.media_buy_id
          total_budget: *total
        validations: *served

      - id: daily_cap
        title: Book with a daily cap
        task: create_media_buy
        doc_ref: *page
        sample_request: {account: *account, daily_budget_cap: 900, packages: *packages}
        validations: *served

      - id: automatic_bidding
        title: Book with one bidding policy for the whole buy
        task: create_media_buy
        doc_ref: *page
        sample_request: {account: *account, bidding: {automatic: true}, packages: *packages}
        validations: *served

      - id: with_overlay_support
        title: Ask for products that can be targeted by country
        task: get_products
        doc_ref: /media-buy/task-reference/get_products
        sample_request: {account: *account, required_overlay_support: {geo_countries: true}}
        validations: *served

      - id: by_structure
        title: Ask for products at auction only
        task: get_products
        doc_ref: /media-buy/task-reference/get_products
        sample_request: {account: *account, filters: {pricing_structures: [auction]}}
        validations: *served
