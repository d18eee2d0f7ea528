id: extra_assignments
title: A creative and the buys that use it
summary: An assignment goes by creative_id alone, and the creative outlasts its buy and can be used again.
track: extra
introduced_in: "3.1"
required_tools: [update_media_buy]
requires_capability: {path: creative.has_creative_library, equals: true}
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: finding
    optional: true
    steps:
      - id: product
        title: Find a product
        task: get_products
        doc_ref: &page /creative/creative-libraries#creatives-outlast-campaigns
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs:
          - {name: product, path: "products[*]", where: [{path: /format_ids/0, operator: present}]}
        validations: &succeeds [{check: status_code}]

  - id: formats
    optional: true
    skip_if: "!context.product"
    steps:
      - id: formats
        title: List its formats
        task: list_creative_formats
        doc_ref: *page
        sample_request: {format_ids: $context.product.format_ids}
        context_outputs: [{name: sample, path: formats, derive: format_samples}]
        validations: *succeeds

  # The seller may turn down any of these for its own reasons.
  - id: using
    optional: true
    skip_if: "!context.sample.valid"
    steps:
      - id: sync
        title: Sync a creative that fits the product
        task: sync_creatives
        doc_ref: *page
        stateful: true
        sample_request:
          account: *account
          creatives: [{creative_id: &id extra-$generate:uuid_v4#used, name: Used, $fields: $context.sample.valid.manifest}]
        validations: *succeeds

      - id: book
        title: Book the product with it
        task: create_media_buy
        doc_ref: *page
        stateful: true
        sample_request: &order
          account: *account
          packages:
            - product_id: $context.product.product_id
              pricing_option_id: test-pricing
              budget: 5000
              creative_assignments: [{creative_id: *id}]
        context_outputs: [{name: buy, path: media_buy_id}, {name: package, path: "packages[0].package_id"}]
        validations: *succeeds

      - id: assign
        title: Assign it again
        task: update_media_buy
        doc_ref: *page
        stateful: true
        sample_request:
          account: *account
          media_buy_id: $context.buy
          packages: [{package_id: $context.package, creative_assignments: [{creative_id: *id}]}]
        context_outputs: [{name: assigned, path: media_buy_id}]
        validations: *succeeds

  - id: alias
    skip_if: "!context.assigned"
    steps:
      - id: assign_with_alias
        title: An id beside creative_id is ignored
        task: update_media_buy
        doc_ref: /creative/sales-agent-creative-capabilities
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.buy
          packages:
            - {package_id: $context.package, creative_assignments: [{creative_id: *id, id: no-such-creative}]}
        validations:
          - check: not_refused_with
            allowed_values: [CREATIVE_NOT_FOUND, REFERENCE_NOT_FOUND, INVALID_REQUEST, VALIDATION_ERROR]

  - id: ending
    optional: true
    skip_if: "!context.buy"
    steps:
      # An archived creative is listed only on request.
      - id: list_before
        title: List the creative
        task: list_creatives
        doc_ref: *page
        sample_request: &listing
          account: *account
          filters:
            creative_ids: [*id]
            statuses: [processing, pending_review, approved, suspended, rejected, archived]
        context_outputs: [{name: listed, path: "creatives[0]"}]
        validations: *succeeds

      - id: cancel
        title: Cancel the buy
        task: update_media_buy
        doc_ref: *page
        sample_request: {account: *account, media_buy_id: $context.buy, canceled: true}
        context_outputs: [{name: canceled, path: media_buy_id}]
        validations: *succeeds

  - id: afterwards
    skip_if: "!context.listed || !context.canceled"
    steps:
      - id: list_after
        title: The creative is still in the library
        task: list_creatives
        doc_ref: *page
        sample_request: *listing
        context_outputs: [{name: status_after, path: "creatives[0].status"}]
        validations: [{check: field_contains, path: "creatives[*].creative_id", value: *id}]

  - id: reusing
    skip_if: "context.status_after != 'approved'"
    steps:
      - id: book_again
        title: Another buy can use it
        task: create_media_buy
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: *order
        validations: [{check: not_refused_with, allowed_values: [CREATIVE_NOT_FOUND, REFERENCE_NOT_FOUND]}]
