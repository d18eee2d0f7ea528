id: extra_split_spend
title: Spend split into small parts
summary: An amount that is not approved whole is not approved in two parts, on two plans.
track: extra
required_tools: [sync_plans]
requires_capability: {path: governance.aggregation_window_days, present: true}
prerequisites: {test_kit: test_kits/extra.yaml}
context: {caller: "https://pinnacle-agency.example"}
phases:
  - id: threshold
    optional: true
    steps:
      - id: sync
        title: Sync three plans with the same threshold
        task: sync_plans
        doc_ref: &page /governance/campaign/specification#aggregated-spend-evaluation-fragmentation-defense
        sample_request:
          plans:
            - &plan
              plan_id: whole_plan
              brand: &brand {domain: acmeoutdoor.example}
              objectives: Sell hiking boots to adults
              budget: {total: 100000, currency: USD, reallocation_threshold: 10000}
              flight: {start: "2026-01-01T00:00:00Z", end: "2098-12-31T00:00:00Z"}
            - {<<: *plan, plan_id: first_plan}
            - {<<: *plan, plan_id: second_plan}
        context_outputs: [{name: plans, path: plans}]
        validations: [{check: field_value, path: "plans[2].status", value: active}]

      # Not every agent applies the threshold to a new buy, so this shows whether this one does.
      - id: whole
        title: Ask about a buy above the threshold
        task: check_governance
        doc_ref: *page
        sample_request: &intent
          plan_id: $context.plans[0].plan_id
          caller: $context.caller
          $since: {"3.1": {target_agent: &seller "https://summit-news.example/mcp"}}
          tool: create_media_buy
          payload: &order
            idempotency_key: $generate:uuid_v4
            # An account that no earlier run has spent on.
            account: &account {account_id: $generate:uuid_v4#account}
            brand: *brand
            start_time: "2098-01-01T00:00:00Z"
            end_time: "2098-02-01T00:00:00Z"
            packages: [{product_id: display, pricing_option_id: standard, budget: 12000}]
        context_outputs: [{name: whole, path: ""}]
        validations: &served [{check: status_code}]

  - id: first_part
    optional: true
    skip_if: "!context.whole || context.whole.verdict == 'approved' || context.whole.status == 'approved'"
    steps:
      - id: first_part
        title: Ask about half of it
        task: check_governance
        doc_ref: *page
        sample_request: &half
          <<: *intent
          plan_id: first_plan
          payload: {<<: *order, packages: [{product_id: display, pricing_option_id: standard, budget: 6000}]}
        context_outputs: [{name: part, path: ""}]
        validations: *served

      - id: report_first_part
        title: Report that it was bought
        task: report_plan_outcome
        doc_ref: *page
        sample_request:
          plan_id: first_plan
          check_id: $context.part.check_id
          governance_context: $context.part.governance_context
          outcome: completed
          seller_response: {seller_reference: first_half, committed_budget: 6000}
        context_outputs: [{name: bought, path: outcome_id}]
        validations: *served

      - id: cancel_first_part
        title: Ask about cancelling it
        task: check_governance
        doc_ref: *page
        sample_request:
          <<: *intent
          plan_id: $context.part.plan_id
          tool: update_media_buy
          $since: {"3.1": {target_agent: *seller, proposed_commitment: {amount: 0, currency: USD}}}
          payload: {idempotency_key: $generate:uuid_v4, account: *account, media_buy_id: first_half, canceled: true}
        validations: *served

  - id: second_part
    skip_if: "!context.bought"
    steps:
      - id: second_part
        title: The other half, on another plan, is not approved on the spot
        task: check_governance
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {<<: *half, plan_id: second_plan}
        validations: [{check: not_approved}]
