id: extra_product_terms
title: Orders on products with terms of their own
summary: The catalogue is searched for products with format options, signals or goals, and each is held to them.
track: extra
introduced_in: "3.1"
required_tools: [create_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000}
phases:
  - id: catalogue
    optional: true
    steps:
      - id: catalogue
        title: Look for such products
        task: get_products
        doc_ref: /media-buy/task-reference/get_products
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs:
          - name: selectable
            path: "products[*]"
            where:
              - {path: /format_options/0/format_option_id, operator: present}
          - name: sized
            path: "products[*]"
            where:
              - {path: /format_options/0/format_kind, operator: equals, value: image}
              - {path: /format_options/0/params/width, operator: present}
          - name: rectangle
            path: "products[*]"
            where:
              - {path: /format_options/0/format_kind, operator: equals, value: image}
              - {path: /format_options/0/params/width, operator: equals, value: 300}
              - {path: /format_options/0/params/height, operator: equals, value: 250}
          - name: fixed_signals
            path: "products[*]"
            where:
              - {path: /signal_targeting_rules/selection_mode, operator: equals, value: fixed}
          - name: required_signals
            path: "products[*]"
            where:
              - {path: /signal_targeting_rules/selection_mode, operator: equals, value: required}
          - name: grouped
            path: "products[*]"
            where:
              - {path: /signal_targeting_rules/selection_group_rules/0, operator: present}
              - {path: /signal_targeting_options/0/selection_group, operator: present}
              - {path: /signal_targeting_options/0/value_type, operator: equals, value: binary}
          - name: optimized
            path: "products[*]"
            where:
              - {path: /metric_optimization/supported_metrics/0, operator: present}
          - name: vendor_optimized
            path: "products[*]"
            where:
              - {path: /vendor_metric_optimization/supported_metrics/0, operator: present}
        validations: &served [{check: status_code}]

  - id: format_options
    optional: true
    skip_if: "!context.selectable || context.selectable.format_options[0].publisher_domain"
    steps:
      - id: book_option
        title: Book a format option by its id
        task: create_media_buy
        doc_ref: &page /media-buy/task-reference/create_media_buy
        sample_request:
          account: *account
          packages:
            - product_id: $context.selectable.product_id
              pricing_option_id: test-pricing
              budget: $context.budget
              format_option_refs: &option
                - {scope: product, format_option_id: "$context.selectable.format_options[0].format_option_id"}
        context_outputs: [{name: by_option, path: ""}]
        validations: *served

  - id: option_wins
    releases: ["3.1"]
    skip_if: &no_option "!context.by_option.media_buy_id"
    steps:
      - id: option_beside_legacy_id
        title: Beside a format option, format_ids is not checked
        task: create_media_buy
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages: &two_selectors
            - product_id: $context.selectable.product_id
              pricing_option_id: test-pricing
              budget: $context.budget
              format_option_refs: *option
              format_ids: [{agent_url: "https://creative.adcontextprotocol.org", id: no_such_format}]
        validations:
          - check: not_refused_with
            allowed_values: [UNSUPPORTED_FEATURE, CONFLICTING_SELECTORS, INVALID_REQUEST, VALIDATION_ERROR]

  - id: selectors_agree
    releases: ["3.2+"]
    skip_if: *no_option
    steps:
      - id: option_beside_unknown_id
        title: Beside a format option, a format id that names nothing is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, packages: *two_selectors}
        validations: [{check: error_code, value: UNSUPPORTED_FEATURE}]

  # An order that awaits a person has not been booked, so these steps let it pass.
  - id: format_kinds
    skip_if: "!context.sized || context.sized.format_options[1]"
    steps:
      - id: bare_format_kind
        title: An image of no size is not booked on a product that fixes one
        task: create_media_buy
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: $context.sized.product_id
              pricing_option_id: test-pricing
              budget: $context.budget
              format_kind: image
        validations: &not_booked [{check: field_absent, path: media_buy_id}]

  - id: rectangle
    optional: true
    releases: ["3.1"]
    skip_if: "!context.rectangle || context.rectangle.format_options[0].canonical_formats_only"
    steps:
      - id: book_rectangle
        title: Book a product that takes a 300x250 image, and name no format
        task: create_media_buy
        doc_ref: *page
        sample_request:
          account: *account
          packages:
            - &rectangle {product_id: $context.rectangle.product_id, pricing_option_id: test-pricing, budget: $context.budget}
        context_outputs: [{name: any_format, path: ""}]
        validations: *served

  - id: selectors_are_normalized
    skip_if: "!context.any_format.media_buy_id"
    steps:
      - &selector
        id: registry_format_id
        title: The registry's name for that format selects it too
        task: create_media_buy
        doc_ref: /creative/canonical-formats#format-matching-vs-product-satisfaction
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - <<: *rectangle
              format_ids: [{agent_url: "https://creative.adcontextprotocol.org/", id: display_300x250_image}]
        validations:
          - check: not_refused_with
            allowed_values: [UNSUPPORTED_FEATURE, FORMAT_NOT_SUPPORTED, INVALID_REQUEST, VALIDATION_ERROR]

      - <<: *selector
        id: own_kind_and_params
        title: So do the product's own kind and parameters
        sample_request:
          account: *account
          packages: [{<<: *rectangle, format_kind: image, params: "$context.rectangle.format_options[0].params"}]

  - id: selectors_are_gated
    skip_if: "!context.any_format.media_buy_id || context.rectangle.format_options[1]"
    steps:
      - <<: *selector
        id: other_size
        title: An image of another size is not booked on it
        sample_request:
          account: *account
          packages: [{<<: *rectangle, format_kind: image, params: {width: 728, height: 90}}]
        validations: *not_booked

      - <<: *selector
        id: other_named_size
        title: Nor is a named format of another size
        sample_request:
          account: *account
          packages:
            - <<: *rectangle
              format_ids: [{agent_url: "https://creative.adcontextprotocol.org/", id: display_728x90_image}]
        validations: *not_booked

  - id: signal_groups
    skip_if: "!context.grouped"
    steps:
      - id: repeated_signal_group
        title: Two groups of signals from one selection group are not booked
        task: create_media_buy
        doc_ref: /media-buy/advanced-topics/targeting
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: $context.grouped.product_id
              pricing_option_id: test-pricing
              budget: $context.budget
              targeting_overlay:
                signal_targeting_groups:
                  operator: all
                  groups:
                    - &group
                      operator: any
                      signals:
                        - signal_ref: $context.grouped.signal_targeting_options[0].signal_ref
                          value_type: binary
                          value: true
                    - *group
        validations: *not_booked

  # A seller may refuse the rest. If it books them, the rules hold the package to its product.
  - id: fixed_signals
    optional: true
    skip_if: "!context.fixed_signals"
    steps:
      - id: fixed_signals
        title: Book a product whose signals are fixed
        task: create_media_buy
        doc_ref: /media-buy/advanced-topics/targeting
        sample_request:
          account: *account
          packages:
            - product_id: $context.fixed_signals.product_id
              pricing_option_id: test-pricing
              budget: $context.budget
        validations: *served

  - id: required_signals
    optional: true
    skip_if: "!context.required_signals"
    steps:
      - id: no_required_signal
        title: Order a product that requires signals, and choose none
        task: create_media_buy
        doc_ref: /media-buy/advanced-topics/targeting
        sample_request:
          account: *account
          packages:
            - product_id: $context.required_signals.product_id
              pricing_option_id: test-pricing
              budget: $context.budget
        validations: *served

  - id: metric_goals
    optional: true
    skip_if: "!context.optimized"
    steps:
      - id: rare_goal
        title: Order with a goal that few products offer
        task: create_media_buy
        doc_ref: /media-buy/conversion-tracking
        sample_request:
          account: *account
          packages:
            - product_id: $context.optimized.product_id
              pricing_option_id: test-pricing
              budget: $context.budget
              optimization_goals: [{kind: metric, metric: profile_visits}]
        validations: *served

  - id: vendor_goals
    optional: true
    skip_if: "!context.vendor_optimized"
    steps:
      - id: uncommitted_vendor_goal
        title: Order with a goal on a vendor's metric, and ask for no report of it
        task: create_media_buy
        doc_ref: /media-buy/conversion-tracking
        sample_request:
          account: *account
          packages:
            - product_id: $context.vendor_optimized.product_id
              pricing_option_id: test-pricing
              budget: $context.budget
              optimization_goals:
                - kind: vendor_metric
                  vendor: $context.vendor_optimized.vendor_metric_optimization.supported_metrics[0].vendor
                  metric_id: $context.vendor_optimized.vendor_metric_optimization.supported_metrics[0].metric_id
        validations: *served
