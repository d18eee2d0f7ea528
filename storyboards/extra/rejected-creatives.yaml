id: extra_rejected_creatives
title: A creative that has been rejected
summary: Of two like creatives, the one that is rejected is listed with its reason and cannot be assigned, and suspending the other impairs its buy.
track: extra
required_tools: [comply_test_controller]
requires_capability: {path: supported_protocols, contains: creative}
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # A seller is asked for the formats of the product that it will be booked on.
  - id: product
    optional: true
    steps:
      - id: product
        title: Find a product
        task: get_products
        doc_ref: &page /creative/specification#creative-status-lifecycle
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs:
          - {name: product, path: "products[*]", where: [{path: /format_ids/0, operator: present}]}
        validations: &succeeds [{check: status_code}]

  - id: product_formats
    optional: true
    skip_if: "!context.product"
    steps:
      - &formats
        id: product_formats
        title: List its formats
        task: list_creative_formats
        doc_ref: *page
        sample_request: {format_ids: $context.product.format_ids}
        context_outputs: [{name: sample, path: formats, derive: format_samples}]
        validations: *succeeds

  - id: formats
    optional: true
    skip_if: context.sample.valid
    steps:
      - {<<: *formats, id: formats, title: List the formats, sample_request: {}}

  - id: rejecting
    optional: true
    skip_if: "!context.sample.valid"
    steps:
      - id: sync
        title: Sync two like creatives
        task: sync_creatives
        doc_ref: *page
        stateful: true
        sample_request:
          account: *account
          creatives:
            - {creative_id: &kept extra-$generate:uuid_v4#kept, name: Kept, $fields: $context.sample.valid.manifest}
            - {creative_id: &dropped extra-$generate:uuid_v4#dropped, name: Dropped, $fields: $context.sample.valid.manifest}
        validations: [{check: field_value, path: "creatives[1].action", value: created}]

      - id: reject
        title: Have one rejected
        task: comply_test_controller
        doc_ref: *page
        stateful: true
        sample_request:
          account: *account
          scenario: force_creative_status
          params: {creative_id: *dropped, status: rejected, rejection_reason: The offer has ended}
        context_outputs: [{name: rejected, path: ""}]
        validations: [{check: field_value, path: success, value: true}]

  - id: listing
    skip_if: "!context.rejected"
    steps:
      - id: listed_with_reason
        title: It is listed as rejected, with a reason
        task: list_creatives
        doc_ref: *page
        sample_request: {account: *account, filters: {creative_ids: [*dropped], statuses: [rejected]}}
        validations:
          - {check: field_value, path: "creatives[0].status", value: rejected}
          - {check: field_present, path: "creatives[0].rejection_reason"}

  - id: booking
    optional: true
    skip_if: "!context.rejected || !context.product"
    steps:
      - id: book
        title: Book the product
        task: create_media_buy
        doc_ref: *page
        stateful: true
        sample_request:
          account: *account
          packages: [{product_id: $context.product.product_id, pricing_option_id: test-pricing, budget: 5000}]
        context_outputs: [{name: buy, path: media_buy_id}, {name: package, path: "packages[0].package_id"}]
        validations: *succeeds

      - id: assign_kept
        title: Assign the other creative
        task: update_media_buy
        doc_ref: *page
        stateful: true
        sample_request:
          account: *account
          media_buy_id: $context.buy
          packages: [{package_id: $context.package, creative_assignments: [{creative_id: *kept}]}]
        context_outputs: [{name: assigned, path: media_buy_id}]
        validations: *succeeds

  - id: assigning
    skip_if: "!context.assigned"
    steps:
      - id: assign_rejected
        title: The rejected creative cannot be assigned
        task: update_media_buy
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.buy
          packages: [{package_id: $context.package, creative_assignments: [{creative_id: *dropped}]}]
        validations:
          - {check: refused_or_item_failed}
          - {check: some_error_has, path: code, value: CREATIVE_REJECTED}

  - id: booking_with_kept
    optional: true
    skip_if: "!context.assigned"
    steps:
      - id: book_with_kept
        title: Book the product with the other creative
        task: create_media_buy
        doc_ref: *page
        sample_request:
          account: *account
          packages:
            - <<: &package {product_id: $context.product.product_id, pricing_option_id: test-pricing, budget: 5000}
              creative_assignments: [{creative_id: *kept}]
        context_outputs: [{name: booked_with_kept, path: media_buy_id}]
        validations: *succeeds

  - id: booking_with_rejected
    skip_if: "!context.booked_with_kept"
    steps:
      - id: book_with_rejected
        title: No buy is booked with the rejected creative
        task: create_media_buy
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages: [{<<: *package, creative_assignments: [{creative_id: *dropped}]}]
        validations:
          - {check: refused_or_item_failed}
          - {check: some_error_has, path: code, value: CREATIVE_REJECTED}

  # The official suites only ever reject a creative. `impairment.coherence` judges the read.
  - id: suspending
    optional: true
    releases: ["3.1+"]
    skip_if: "!context.assigned"
    steps:
      - id: suspend
        title: Have the assigned creative suspended
        task: comply_test_controller
        doc_ref: &impairments /media-buy/media-buys/lifecycle#compliance
        sample_request:
          account: *account
          scenario: force_creative_status
          params: {creative_id: *kept, status: suspended}
        context_outputs: [{name: suspended, path: ""}]
        validations: [{check: field_value, path: success, value: true}]

  - id: impairment
    skip_if: "!context.suspended"
    steps:
      - id: read_impaired
        title: The buy that depends on it shows the impairment
        task: get_media_buys
        doc_ref: *impairments
        sample_request: {account: *account, media_buy_ids: [$context.buy]}
        validations: *succeeds
