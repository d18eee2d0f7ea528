id: extra_controller
title: What a test controller must refuse
summary: The controller refuses a changed seed, a seed with no parent and a task that does not exist.
track: extra
requires: [controller]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: seeding
    optional: true
    steps:
      - id: seed
        title: Seed a creative
        task: comply_test_controller
        doc_ref: &seeding /building/by-layer/L3/comply-test-controller#seeding-semantics-and-ordering
        sample_request:
          scenario: seed_creative
          params: {creative_id: "$generate:uuid_v4#creative", fixture: {name: First name, status: approved}}
        context_outputs: [{name: seeded, path: success}]
        validations: [{check: status_code}]

      - id: traffic
        title: Ask for the upstream calls that the agent has recorded
        task: comply_test_controller
        doc_ref: /building/by-layer/L3/comply-test-controller
        sample_request: {scenario: query_upstream_traffic, params: {limit: 20}}
        validations: [{check: status_code}]

  - id: reseeding
    skip_if: "!context.seeded"
    steps:
      - id: seed_again
        title: The same creative with another fixture is refused
        <<: &refused {task: comply_test_controller, doc_ref: *seeding, expect_error: true, negative_path: payload_well_formed}
        sample_request:
          scenario: seed_creative
          params: {creative_id: "$generate:uuid_v4#creative", fixture: {name: Second name, status: archived}}
        # The page names the first code in its rule, and the second in its table of codes.
        validations: [{check: error_code, allowed_values: [INVALID_PARAMS, INVALID_STATE]}]

  - id: unknown
    steps:
      - id: seed_orphan
        title: A pricing option for a product that does not exist is refused
        <<: *refused
        sample_request:
          scenario: seed_pricing_option
          params:
            # A faulty agent makes this product, so no other storyboard may count on its absence.
            product_id: never-seeded-product
            pricing_option_id: orphan
            fixture: {pricing_model: cpm, currency: USD, fixed_price: 10}
        validations: [{check: error_code, allowed_values: [INVALID_PARAMS, NOT_FOUND]}]

      - id: complete_unknown_task
        title: A task that does not exist cannot be completed
        <<: *refused
        doc_ref: /building/by-layer/L3/comply-test-controller#force_task_completion
        sample_request:
          scenario: force_task_completion
          params:
            task_id: no-such-task
            result: {status: completed, media_buy_id: no-such-media-buy, confirmed_at: "2025-01-01T00:00:00Z", revision: 1, packages: []}
        validations: [{check: error_code, value: NOT_FOUND}]
