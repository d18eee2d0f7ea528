id: extra_order_terms
title: Dates, formats, targeting and goals that a seller must refuse
summary: Once a good order has been booked, it is sent again with one term that cannot be met.
track: extra
required_tools: [create_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000}
phases:
  # A seller who passes orders to a person may find their faults later, so it is not graded here.
  - id: control
    optional: true
    steps:
      - id: book
        title: Book a good order
        task: create_media_buy
        doc_ref: &page /media-buy/task-reference/create_media_buy
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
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
          - name: takes_broad_match
            path: media_buy.execution.targeting.keyword_targets
            where: [{path: /supported_match_types, operator: contains_all, value: [broad]}]
        validations: *served

  - id: terms
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: reversed_flight
        title: A flight that ends before it starts is refused
        task: create_media_buy
        doc_ref: /media-buy/advanced-topics/sandbox
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          start_time: "2099-06-01T00:00:00Z"
          end_time: "2099-05-01T00:00:00Z"
          packages: *packages
        validations: &refused [{check: error_code}]

      - id: package_outlasts_buy
        title: A package that ends after its buy is refused
        severity: advisory  # sellers SHOULD check it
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
              end_time: "2099-12-01T00:00:00Z"
        validations: *refused

      - id: catalogs_of_one_type
        title: Two catalogs of one type on a package are refused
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
              catalogs:
                - {type: product, items: [{id: boot, title: Boot}]}
                - {type: product, items: [{id: tent, title: Tent}]}
        validations: *refused

      - id: unknown_audience
        title: Targeting an audience that was never synced is refused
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
              targeting_overlay: {audience_include: [no-such-audience]}
        validations: *refused

  - id: later_terms
    releases: ["3.1+"]
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: past_start
        title: A flight that starts in the past is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, start_time: "2020-01-01T00:00:00Z", packages: *packages}
        validations: [{check: error_code, value: INVALID_REQUEST}]

      - id: unknown_format_option
        title: A format option that the product does not have is refused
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
              format_option_refs: [{scope: product, format_option_id: no_such_option}]
        validations:
          - {check: error_code, value: UNSUPPORTED_FEATURE}
          - {check: some_error_mentions, path: field, value: format_option_refs}

      - id: unknown_vendor_metric
        title: A goal on a vendor's metric that the product does not list is refused
        task: create_media_buy
        doc_ref: &goals /media-buy/conversion-tracking
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: $context.budget
              optimization_goals:
                - {kind: vendor_metric, vendor: {domain: no-such-vendor.example}, metric_id: glances}
        validations: *refused

  - id: metros
    skip_if: "!context.order.media_buy_id || !context.declared || context.declared.media_buy.execution.targeting.geo_metros.uk_itl2"
    steps:
      - id: undeclared_metro_system
        title: A system of metro areas that the seller does not declare is refused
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
              targeting_overlay: {geo_metros: [{system: uk_itl2, values: [TLI3]}]}
        validations: *refused

  - id: keywords
    skip_if: "!context.order.media_buy_id || !context.declared || context.takes_broad_match"
    steps:
      - id: undeclared_match_type
        title: A keyword match type that the seller does not declare is refused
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
              targeting_overlay: {keyword_targets: [{keyword: hiking boots, match_type: broad}]}
        validations: *refused

  - id: view_goals
    skip_if: "!context.order.media_buy_id"
    requires_capability: {path: media_buy.supported_optimization_metrics, contains: completed_views}
    steps:
      - id: odd_view_duration
        title: A view duration that the product does not list is refused
        task: create_media_buy
        doc_ref: *goals
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: $context.budget
              optimization_goals: [{kind: metric, metric: completed_views, view_duration_seconds: 7919}]
        validations: *refused

  - id: event_goals
    skip_if: "!context.order.media_buy_id"
    requires_capability: {path: media_buy.conversion_tracking, present: true}
    steps:
      - id: unknown_event_source
        title: A goal on an event source that was never synced is refused
        task: create_media_buy
        doc_ref: *goals
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: $context.budget
              optimization_goals:
                - {kind: event, event_sources: [{event_source_id: never-synced, event_type: purchase}]}
        validations: *refused

  # A seller may refuse these. If it books them, the rules read what it says of them.
  - id: extras
    optional: true
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: with_exclusion
        title: Book a country less one of its regions
        task: create_media_buy
        doc_ref: *targeting
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: $context.budget
              targeting_overlay: {geo_countries: [US], geo_regions_exclude: [US-AK]}
        validations: *served

      - id: with_bank_details
        title: Book with an invoice recipient and its bank
        task: create_media_buy
        doc_ref: *page
        sample_request:
          account: *account
          packages: *packages
          invoice_recipient:
            legal_name: Acme Outdoor Ltd
            bank: {account_holder: Acme Outdoor Ltd, iban: GB33BUKB20201555555555}
        validations: *served
