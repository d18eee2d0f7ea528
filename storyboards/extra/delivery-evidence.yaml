id: extra_delivery_evidence
title: What a seller states and a buyer observes
summary: The two records of delivery are compared and kept apart, and an adjustment waits on their dispute.
track: extra
introduced_in: "3.2"
required_tools: [report_plan_outcome]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {caller: "https://pinnacle-agency.example"}
phases:
  # The intent is addressed to the caller, so that one credential is both the buyer and the seller.
  - id: purchase
    releases: ["3.2+"]
    optional: true
    steps:
      - id: sync
        title: Sync a plan
        task: sync_plans
        doc_ref: &page /governance/campaign/specification#evidence-authority-and-reconciliation
        sample_request:
          plans:
            - plan_id: delivered_plan
              brand: &brand {domain: acmeoutdoor.example}
              objectives: Sell hiking boots to adults
              budget: {total: 100000, currency: USD, reallocation_threshold: 100000}
              flight: {start: &start "2026-01-01T00:00:00Z", end: &end "2098-12-31T00:00:00Z"}
        context_outputs: [{name: plan, path: "plans[0].plan_id"}]
        validations: &served [{check: status_code}]

      - id: check
        title: Have a buy approved
        task: check_governance
        doc_ref: *page
        sample_request:
          plan_id: $context.plan
          caller: $context.caller
          target_agent: $context.caller
          tool: create_media_buy
          payload:
            idempotency_key: $generate:uuid_v4
            account: {brand: *brand, operator: pinnacle-agency.example, sandbox: true}
            brand: *brand
            start_time: *start
            end_time: *end
            packages: [{product_id: display, pricing_option_id: standard, budget: 1000}]
        context_outputs: [{name: intent, path: governance_context}]
        validations: *served

      - id: execute
        title: Have its planned delivery approved
        task: check_governance
        doc_ref: *page
        sample_request: &execution
          plan_id: $context.plan
          caller: $context.caller
          governance_context: $context.intent
          phase: purchase
          planned_delivery: {media_buy_id: &buy $generate:uuid_v4#buy, total_budget: 1000, currency: USD}
        context_outputs: [{name: purchase, path: ""}]
        validations: *served

      - id: report
        title: Report that it was made
        task: report_plan_outcome
        doc_ref: *page
        sample_request:
          plan_id: $context.plan
          check_id: $context.purchase.check_id
          governance_context: $context.purchase.governance_context
          outcome: completed
          seller_response: {seller_reference: *buy, committed_budget: 1000}
        context_outputs: [{name: outcome, path: outcome_id}]
        validations: *served

      - id: state
        title: State a week's delivery
        task: check_governance
        doc_ref: *page
        sample_request: &statement
          <<: *execution
          governance_context: $context.purchase.governance_context
          phase: delivery
          delivery_metrics: &metrics
            statement_id: $generate:uuid_v4
            sequence: 2
            issued_at: &later "2026-01-09T00:00:00Z"
            reporting_period: &week {start: *start, end: "2026-01-08T00:00:00Z"}
            cumulative_spend: 3
            currency: USD
        context_outputs: [{name: stated, path: ""}]
        validations: *served

  - id: evidence
    skip_if: &unstated "!context.outcome || !context.stated.governance_context || !context.stated.delivery_statement"
    steps:
      - id: state_out_of_order
        title: A statement with an earlier sequence number is not approved
        task: check_governance
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          <<: *statement
          governance_context: $context.stated.governance_context
          delivery_metrics: {<<: *metrics, sequence: 1}
        validations: [{check: not_approved}]

      - id: copy_with_other_spend
        title: A copy with the statement's digest and another amount is refused
        task: report_plan_outcome
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          <<: &observation
            plan_id: $context.plan
            check_id: $context.stated.check_id
            governance_context: $context.stated.governance_context
            outcome: delivery
          delivery: &copy
            <<: &measured
              observation_id: $generate:uuid_v4
              source: buyer_measurement
              observed_at: *later
              reporting_period: *week
              cumulative_spend: 4
              currency: USD
            source: seller_statement_copy
            seller_statement_id: $context.stated.delivery_statement.statement_id
            seller_statement_digest: $context.stated.delivery_statement.statement_digest
        validations: &refused [{check: error_code}]

      - id: measure
        title: A buyer's own, higher figure is a variance
        task: report_plan_outcome
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {<<: *observation, delivery: *measured}
        context_outputs: [{name: measured, path: ""}]
        validations: [{check: field_value_or_absent, path: delivery_reconciliation_status, value: measurement_variance}]

      - id: copy_of_other_statement
        title: A copy with another digest is a dispute
        task: report_plan_outcome
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          <<: *observation
          delivery:
            <<: *copy
            seller_statement_digest: &other_digest "sha256:0000000000000000000000000000000000000000000000000000000000000000"
        context_outputs: [{name: disputed, path: ""}]
        validations: [{check: field_value_or_absent, path: delivery_reconciliation_status, value: disputed}]

  - id: reconciliation
    skip_if: "!context.measured.outcome_id"
    steps:
      - id: audit
        title: The higher figure is the exposure, and the buy is committed only once
        task: get_plan_audit_logs
        doc_ref: *page
        sample_request: {plan_ids: [$context.plan]}
        validations:
          - {check: field_contains, path: "plans[0].governed_actions[*].conservative_exposure", value: 4}
          - {check: field_value_or_absent, path: "plans[0].budget.committed", value: 1000}

  - id: adjustment
    optional: true
    skip_if: *unstated
    steps:
      - id: adjust
        title: Report a small credit
        task: report_plan_adjustment
        doc_ref: &adjustment_page /governance/campaign/tasks/report_plan_adjustment
        sample_request: &credit
          action: report
          plan_id: $context.plan
          outcome_id: $context.outcome
          seller_reference: *buy
          seller_adjustment_id: $generate:uuid_v4
          adjustment_type: credit
          amount: {amount: 1, currency: USD}
          reason: The first week ran late.
          effective_at: *later
          evidence: {evidence_id: $generate:uuid_v4, evidence_type: credit_note, digest: *other_digest, issued_at: *later}
        context_outputs: [{name: adjustment, path: adjustment_id}]
        validations: *served

  - id: adjustment_limits
    skip_if: "!context.adjustment"
    steps:
      - id: adjust_too_much
        title: A credit of more than was committed is refused
        task: report_plan_adjustment
        doc_ref: *adjustment_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {<<: *credit, amount: {amount: 5000, currency: USD}}
        validations: *refused

  - id: dispute
    skip_if: "!context.adjustment || !context.disputed.outcome_id"
    steps:
      - id: accept_during_dispute
        title: An adjustment cannot be accepted while delivery is disputed
        task: report_plan_adjustment
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {action: review, plan_id: $context.plan, adjustment_id: $context.adjustment, decision: accept}
        validations: *refused
