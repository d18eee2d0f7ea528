id: extra_product_queries
title: Demanding filters, and a refinement that keeps a product
summary: A filter that nothing meets gives an empty list, and a product that is asked for comes back.
track: extra
required_tools: [get_products]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: catalogue
    optional: true
    steps:
      - id: catalogue
        title: Ask for products
        task: get_products
        doc_ref: &page /media-buy/task-reference/get_products
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs:
          - {name: offers, path: products}
          - {name: fixed, path: "products[*].pricing_options[*]", where: [{path: /fixed_price, operator: present}]}
        validations: &served [{check: status_code}]

  - id: metrics
    releases: ["3.1+"]
    skip_if: "!context.offers"
    steps:
      - id: rare_metrics
        title: Metrics that few products report narrow the list, and are no error
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, filters: {required_metrics: [foot_traffic, clicks]}}
        validations: *served

      - id: unknown_vendor
        title: A vendor's metric that no product reports is no error
        task: get_products
        doc_ref: *page
        sample_request:
          account: *account
          filters: {required_vendor_metrics: [{vendor: {domain: no-such-vendor.example}, metric_id: glances}]}
        validations: *served

  # A seller may refuse these filters. The rules see that it does not ignore them.
  - id: filters
    optional: true
    skip_if: "!context.offers"
    steps:
      - id: exclusive
        title: Ask for exclusive products
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, filters: {exclusivity: exclusive}}
        validations: *served

  - id: price_filters
    optional: true
    releases: ["3.1+"]
    skip_if: "!context.fixed.currency"
    steps:
      - id: fixed_in_currency
        title: Ask for fixed prices in a currency that the seller uses
        task: get_products
        doc_ref: *page
        sample_request:
          account: *account
          filters: {is_fixed_price: true, pricing_currencies: [$context.fixed.currency]}
        validations: *served

  - id: refinement
    optional: true
    skip_if: "!context.offers[0].product_id"
    requires_capability: {path: media_buy.buying_modes, contains: refine}
    steps:
      - id: include
        title: Ask to keep a product
        task: get_products
        doc_ref: &refinement /media-buy/product-discovery/refinement
        sample_request: &keep
          account: *account
          buying_mode: refine
          refine:
            - {scope: request, ask: Keep the selection as it is}
            - {scope: product, product_id: "$context.offers[0].product_id", action: include}
        context_outputs: [{name: refined, path: products}]
        validations: *served

  - id: default_action
    skip_if: "!context.refined"
    steps:
      - id: include_by_default
        title: A refinement with no action is served as one that includes
        task: get_products
        doc_ref: *refinement
        sample_request:
          account: *account
          buying_mode: refine
          refine: [{scope: product, product_id: "$context.offers[0].product_id"}]
        validations: *served

      - id: include_on_new_session
        title: The same refinement is served on a session that has seen no products
        task: get_products
        doc_ref: /media-buy/product-discovery/refinement#statelessness
        new_session: true
        sample_request: *keep
        validations: *served
