id: extra_products
title: Filtering, paging and refining products
summary: The catalogue is asked for in several ways, and the rules hold each reply to its request.
track: extra
required_tools: [get_products]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # The account may be unknown to the seller, or still await approval.
  - id: catalogue
    optional: true
    steps:
      - id: first_page
        title: Products can be listed one at a time
        task: get_products
        doc_ref: &page /media-buy/task-reference/get_products
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          pagination: {max_results: 1}
        context_outputs: [{name: page, path: ""}]
        validations: [{check: status_code}]

  - id: unpaged_catalogue
    optional: true
    skip_if: context.page
    steps:
      - id: all_products
        title: Ask for products with no paging
        task: get_products
        doc_ref: *page
        sample_request: {account: *account}
        context_outputs: [{name: page, path: ""}]
        validations: [{check: status_code}]

  - id: bad_requests
    steps:
      - id: unknown_buying_mode
        title: A buying mode that the spec does not have is refused
        task: get_products
        doc_ref: *page
        expect_error: true
        negative_path: schema_invalid
        sample_request: {account: *account, buying_mode: haggle, context: {correlation_id: haggle}}
        validations: &invalid
          - check: error_code
            allowed_values:
              [INVALID_REQUEST, VALIDATION_ERROR, UNSUPPORTED_FEATURE, ACCOUNT_NOT_FOUND, ACCOUNT_SETUP_REQUIRED]

  - id: misplaced_refinement
    requires_capability: &refines {path: media_buy.buying_modes, contains: refine}
    steps:
      - id: refine_in_brief_mode
        title: A refinement is refused outside refine mode
        severity: advisory  # the spec lists the error, and binds only the buyer
        task: get_products
        doc_ref: /media-buy/product-discovery/refinement
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          buying_mode: brief
          brief: Display advertising for an outdoor equipment brand
          refine: [{scope: request, ask: Fewer products}]
        validations: *invalid

  - id: paging
    skip_if: "!context.page.pagination.cursor"
    steps:
      - id: second_page
        title: The cursor leads to another product
        task: get_products
        doc_ref: *page
        sample_request:
          account: *account
          pagination: {max_results: 1, cursor: $context.page.pagination.cursor}
        validations: [{check: array_length, path: products, min: 1}]

  # A seller may refuse a filter that it cannot apply. It may not ignore one, so each is sent alone.
  - id: filters
    optional: true
    steps:
      - id: guaranteed
        title: Ask for guaranteed products
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, filters: {delivery_type: guaranteed}}
        validations: [{check: status_code}]

      - id: fixed_prices
        title: Ask for products at fixed prices
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, filters: {is_fixed_price: true}}
        validations: [{check: status_code}]

      - id: non_guaranteed
        title: Ask for products that are not guaranteed
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, filters: {delivery_type: non_guaranteed}}
        validations: [{check: status_code}]

      - id: auctions
        title: Ask for products at auction
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, filters: {is_fixed_price: false}}
        validations: [{check: status_code}]

      - id: radio
        title: Ask for radio
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, filters: {channels: [radio]}}
        validations: [{check: status_code}]

      - id: currency
        title: Ask for prices in Icelandic krónur
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, filters: {pricing_currencies: [ISK]}}
        validations: [{check: status_code}]

  # A seller may insist on an account.
  - id: public_catalogue
    optional: true
    steps:
      - id: no_account
        title: Ask for products with no account
        task: get_products
        doc_ref: *page
        sample_request: {brand: {domain: acmeoutdoor.example}, pagination: {max_results: 3}}
        validations: [{check: status_code}]

  - id: refinement
    optional: true
    skip_if: "!context.page.products[0].product_id"
    requires_capability: *refines
    steps:
      - id: omit
        title: Ask for a product to be left out
        task: get_products
        doc_ref: /media-buy/product-discovery/refinement
        sample_request:
          account: *account
          buying_mode: refine
          refine: [{scope: product, product_id: "$context.page.products[0].product_id", action: omit}]
        validations: [{check: status_code}]
