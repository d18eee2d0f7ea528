id: extra_plans
title: A campaign plan, its checks and their record
summary: An action within a plan is approved with a signed token, one outside it is not, and both are logged.
track: extra
required_tools: [sync_plans]
prerequisites: {test_kit: test_kits/extra.yaml}
# An agent may tie the caller to the credential. `--context caller=URL` gives the one that it knows.
context: {caller: "https://pinnacle-agency.example"}
phases:
  - id: control
    optional: true
    steps:
      - id: sync
        title: Sync a plan for a country, and one for a region
        task: sync_plans
        doc_ref: &plans_page /governance/campaign/tasks/sync_plans
        sample_request:
          plans:
            - &plan
              plan_id: national_plan
              brand: &brand {domain: acmeoutdoor.example}
              objectives: Sell hiking boots to adults in the United States
              budget: {total: 100000, currency: USD, reallocation_threshold: 100000}
              flight: {start: "2026-01-01T00:00:00Z", end: "2098-12-31T00:00:00Z"}
              # A careless hash sorts this list, or mends something in `ext`.
              countries: [US, CA]
              ext: {note: "Zoe\u0308's 広告", ratio: 0.25, unset: null}
            - {<<: *plan, plan_id: regional_plan, regions: [US-MA]}
        context_outputs: [{name: plans, path: plans}]
        validations: [{check: field_value, path: "plans[0].status", value: active}]

      - id: check
        title: Ask about a small buy within the plan
        task: check_governance
        doc_ref: &page /governance/campaign/tasks/check_governance
        # It is addressed to the caller, which may then make the execution check as well.
        sample_request: &intent
          plan_id: $context.plans[0].plan_id
          caller: $context.caller
          $since: {"3.1": {target_agent: $context.caller}}
          tool: create_media_buy
          payload: &order
            idempotency_key: $generate:uuid_v4
            account: &account {brand: *brand, operator: pinnacle-agency.example, sandbox: true}
            brand: *brand
            start_time: &start "2098-01-01T00:00:00Z"
            end_time: &end "2098-02-01T00:00:00Z"
            packages:
              - &package
                product_id: boots_display
                pricing_option_id: standard
                budget: 1000
                targeting_overlay: {geo_countries: [US]}
        context_outputs: [{name: first, path: ""}]
        validations: &served [{check: status_code}]

  - id: limits
    skip_if: &unapproved "context.first.verdict != 'approved' && context.first.status != 'approved'"
    steps:
      - id: check_overspend
        title: A buy that costs more than the whole plan is not approved
        task: check_governance
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          <<: *intent
          payload: {<<: *order, packages: [{<<: *package, budget: 250000}]}
        validations: &withheld [{check: not_approved}]

      - id: check_country
        title: A buy in a country outside the plan is not approved
        task: check_governance
        doc_ref: &geography /governance/campaign/specification#policy-resolution
        negative_path: payload_well_formed
        sample_request:
          <<: *intent
          payload: {<<: *order, packages: [{<<: *package, targeting_overlay: {geo_countries: [US, FR]}}]}
        validations: *withheld

      - id: check_rights_country
        title: Rights for a country outside the plan are not approved
        task: check_governance
        doc_ref: *geography
        negative_path: payload_well_formed
        sample_request:
          <<: *intent
          purchase_type: rights_license
          tool: acquire_rights
          $since: {"3.1": {target_agent: $context.caller, proposed_commitment: {amount: 1000, currency: USD}}}
          payload:
            idempotency_key: $generate:uuid_v4
            rights_id: climber_likeness
            pricing_option_id: standard
            buyer: *brand
            campaign: {description: Hiking boots, uses: [likeness], countries: [FR]}
            revocation_webhook: {url: "https://pinnacle-agency.example/revocations"}
        validations: *withheld

      - id: check_region
        title: A buy for the whole country is not approved on a plan for one region
        task: check_governance
        doc_ref: *geography
        negative_path: payload_well_formed
        sample_request: {<<: *intent, plan_id: regional_plan}
        validations: *withheld

      - id: check_other_region
        title: Nor is a buy for that region and another
        task: check_governance
        doc_ref: *geography
        negative_path: payload_well_formed
        sample_request:
          <<: *intent
          plan_id: regional_plan
          payload:
            <<: *order
            packages: [{<<: *package, targeting_overlay: {geo_countries: [US], geo_regions: [US-MA, US-TX]}}]
        validations: *withheld

      - id: check_dates
        title: A buy that ends after the plan's flight is not approved
        task: check_governance
        doc_ref: *plans_page
        negative_path: payload_well_formed
        sample_request: {<<: *intent, payload: {<<: *order, end_time: "2099-06-01T00:00:00Z"}}
        validations: *withheld

      - id: check_unknown_plan
        title: A buy on a plan that does not exist is not approved
        task: check_governance
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {<<: *intent, plan_id: no-such-plan}
        validations: *withheld

  - id: credentials
    skip_if: "!context.first"
    steps:
      - id: check_anonymously
        title: A check with no credential is refused
        task: check_governance
        doc_ref: &setup /governance/campaign/specification#setup
        auth: none
        expect_error: true
        negative_path: payload_well_formed
        sample_request: *intent
        validations: &unauthenticated [{check: refused_for_auth}]

      - id: check_with_unknown_key
        title: A check with an unknown credential is refused
        task: check_governance
        doc_ref: *setup
        auth: {type: api_key, value_strategy: random_invalid}
        expect_error: true
        negative_path: payload_well_formed
        sample_request: *intent
        validations: *unauthenticated

      - id: check_as_stranger
        title: A check with the credential of another buyer is not approved
        task: check_governance
        doc_ref: *setup
        auth: second_principal
        negative_path: payload_well_formed
        sample_request: *intent
        validations: *withheld

  - id: account
    releases: ["3.1"]
    skip_if: "!context.first"
    steps:
      - id: check_with_account
        title: A check that names an account beside its plan is refused
        task: check_governance
        doc_ref: *page
        expect_error: true
        negative_path: schema_invalid
        sample_request: {<<: *intent, account: *account}
        validations: &refused [{check: error_code}]

  - id: keys
    skip_if: "!context.first.governance_context"
    steps:
      - id: verify_token
        title: The token verifies under the issuer's published key
        task: verify_governance_token
        doc_ref: /building/by-layer/L1/security#key-discovery-jwks
        sample_request: &token {token: $context.first.governance_context}

      - id: verify_revocations
        title: The issuer publishes a signed and current revocation list
        task: verify_revocation_list
        doc_ref: /building/by-layer/L1/security#revocation
        sample_request: *token

  - id: execution_limits
    skip_if: "!context.first.governance_context"
    steps:
      - id: execute_abroad
        title: Planned delivery in a country outside the plan is not approved
        task: check_governance
        doc_ref: *geography
        negative_path: payload_well_formed
        sample_request:
          <<: &execution
            plan_id: national_plan
            caller: $context.caller
            governance_context: $context.first.governance_context
            phase: purchase
            planned_delivery: &delivery
              media_buy_id: $generate:uuid_v4#buy
              geo: {countries: [US]}
              start_time: *start
              end_time: *end
              total_budget: 1000
              currency: USD
          planned_delivery: {<<: *delivery, geo: {countries: [US, FR]}}
        validations: *withheld

      - id: deliver_without_metrics
        title: A delivery check with no metrics is not approved
        task: check_governance
        doc_ref: *page
        negative_path: schema_invalid
        sample_request: {<<: *execution, phase: delivery}
        validations: *withheld

  - id: bindings
    releases: ["3.2+"]
    skip_if: "!context.first.governance_context"
    steps:
      - id: execute_for_more
        title: Planned delivery that costs more than was approved is not approved
        task: check_governance
        doc_ref: &enforcement /governance/campaign/specification#seller-enforcement
        negative_path: payload_well_formed
        sample_request: {<<: *execution, planned_delivery: {<<: *delivery, total_budget: 2000}}
        validations: *withheld

      - id: execute_in_other_currency
        title: Planned delivery in another currency is not approved
        task: check_governance
        doc_ref: *enforcement
        negative_path: payload_well_formed
        sample_request: {<<: *execution, planned_delivery: {<<: *delivery, currency: EUR}}
        validations: *withheld

      - id: execute_on_other_plan
        title: A token is not accepted for another plan
        task: check_governance
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          <<: *execution
          plan_id: regional_plan
          planned_delivery: {<<: *delivery, geo: {countries: [US], regions: [US-MA]}}
        validations: *withheld

      - id: check_as_another
        title: A caller that is not the credential's agent is not approved
        task: check_governance
        doc_ref: *setup
        negative_path: payload_well_formed
        sample_request: {<<: *intent, caller: "https://somebody-else.example"}
        validations: *withheld

      - id: check_with_unknown_consultation
        title: A re-check under a consultation that never was is not approved
        task: check_governance
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {<<: *intent, consultation_context: no-such-consultation}
        validations: *withheld

  - id: more_checks
    optional: true
    skip_if: "!context.first.governance_context"
    steps:
      - id: execute
        title: Ask about the planned delivery of the first buy
        task: check_governance
        doc_ref: *page
        sample_request: *execution
        validations: *served

      - id: check_for_seller
        title: Ask about a second buy, from another seller
        task: check_governance
        doc_ref: *page
        sample_request: {<<: *intent, $since: {"3.1": {target_agent: "https://summit-news.example/mcp"}}}
        context_outputs: [{name: second, path: ""}]
        validations: *served

  # From 3.2 a change needs an intent of its own, and a statement of delivery needs a digest.
  - id: later_phases
    releases: ["3.0", "3.1"]
    optional: true
    skip_if: "!context.first.governance_context"
    steps:
      - id: modify
        title: Ask about a change to the first buy
        task: check_governance
        doc_ref: *page
        sample_request:
          <<: *execution
          phase: modification
          modification_summary: The flight is a week shorter.
          planned_delivery: {<<: *delivery, end_time: "2098-01-25T00:00:00Z"}
        validations: *served

      - id: deliver
        title: Report its first week of delivery
        task: check_governance
        doc_ref: *page
        sample_request:
          <<: *execution
          phase: delivery
          delivery_metrics:
            reporting_period: {start: *start, end: "2098-01-08T00:00:00Z"}
            spend: 225
            cumulative_spend: 225
            pacing: on_track
        validations: *served

  - id: second_bindings
    releases: ["3.2+"]
    skip_if: &no_second "!context.second.governance_context"
    steps:
      - id: execute_as_buyer
        title: Nobody but that seller may make its execution check
        task: check_governance
        doc_ref: *enforcement
        negative_path: payload_well_formed
        sample_request: {<<: *execution, governance_context: $context.second.governance_context}
        validations: *withheld

      - id: report_negative
        title: An outcome with a negative amount is refused
        task: report_plan_outcome
        doc_ref: &outcome_page /governance/campaign/tasks/report_plan_outcome
        expect_error: true
        negative_path: schema_invalid
        sample_request:
          <<: &outcome
            plan_id: national_plan
            check_id: $context.second.check_id
            governance_context: $context.second.governance_context
            outcome: completed
          seller_response: {seller_reference: boots_buy, committed_budget: -1000}
        validations: *refused

  - id: faulty_outcomes
    skip_if: *no_second
    steps:
      - id: report_unknown_check
        title: An outcome of a check that never was is refused
        task: report_plan_outcome
        doc_ref: *outcome_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          <<: *outcome
          check_id: no-such-check
          seller_response: &confirmation {seller_reference: boots_buy, committed_budget: 1000}
        validations: *refused

      - id: report_without_check
        title: A completed outcome with no check_id is refused
        task: report_plan_outcome
        doc_ref: *outcome_page
        expect_error: true
        negative_path: schema_invalid
        sample_request:
          plan_id: national_plan
          governance_context: $context.second.governance_context
          outcome: completed
          seller_response: *confirmation
        validations: *refused

      - id: report_without_response
        title: A completed outcome with no seller_response is refused
        task: report_plan_outcome
        doc_ref: *outcome_page
        expect_error: true
        negative_path: schema_invalid
        sample_request: *outcome
        validations: *refused

      - id: report_failure_without_error
        title: A failed outcome with no error is refused
        task: report_plan_outcome
        doc_ref: *outcome_page
        expect_error: true
        negative_path: schema_invalid
        sample_request: {<<: *outcome, outcome: failed}
        validations: *refused

      - id: report_delivery_without_metrics
        title: An outcome of delivery with no delivery is refused
        task: report_plan_outcome
        doc_ref: *outcome_page
        expect_error: true
        negative_path: schema_invalid
        sample_request: {<<: *outcome, outcome: delivery}
        validations: *refused

      - id: report_as_stranger
        title: An outcome from another buyer is refused
        task: report_plan_outcome
        doc_ref: /building/by-layer/L1/security#agent-and-account-isolation
        auth: second_principal
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {<<: *outcome, seller_response: *confirmation}

  - id: outcomes
    optional: true
    skip_if: "!context.first.governance_context"
    steps:
      - id: report
        title: Report that the first buy was made
        task: report_plan_outcome
        doc_ref: *outcome_page
        sample_request:
          plan_id: national_plan
          check_id: $context.first.check_id
          governance_context: $context.first.governance_context
          outcome: completed
          seller_response: *confirmation
        validations: *served

      - id: report_failure
        title: Report that the second buy failed
        task: report_plan_outcome
        doc_ref: *outcome_page
        sample_request: {<<: *outcome, outcome: failed, error: {code: PRODUCT_UNAVAILABLE, message: Sold out}}
        validations: *served

  - id: amendment
    optional: true
    skip_if: "!context.plans"
    steps:
      - id: amend
        title: Raise the plan's budget
        task: sync_plans
        doc_ref: *plans_page
        sample_request:
          plans:
            - <<: *plan
              budget: {total: 120000, currency: USD, reallocation_threshold: 120000}
              # A careless hash drops a null, or a field that looks like the agent's own.
              approved_sellers: null
              delegations: [{agent_url: $context.caller, authority: full}]
              custom_policies: [{policy_id: plain_words, enforcement: may, policy: Prefer plain words.}]
        validations: *served

      - id: check_amended
        title: Ask again, for a token on the amended plan
        task: check_governance
        doc_ref: /governance/campaign/specification#plan-binding-and-audit
        sample_request: *intent
        validations: *served

  - id: record
    skip_if: "!context.plans"
    steps:
      - id: audit
        title: The plan's audit log can be read
        task: get_plan_audit_logs
        doc_ref: &audit_page /governance/campaign/tasks/get_plan_audit_logs
        sample_request: {plan_ids: [national_plan], include_entries: true}
        validations: *served

      - id: audit_with_unknown_plan
        title: The whole read fails if one of its plans does not exist
        task: get_plan_audit_logs
        doc_ref: *audit_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {plan_ids: [national_plan, no-such-plan]}
        validations: &not_found [{check: error_code, value: PLAN_NOT_FOUND}]

      - id: audit_unknown_plan
        title: A read of such a plan alone fails in the same way
        task: get_plan_audit_logs
        doc_ref: &authorization /governance/campaign/tasks/get_plan_audit_logs#authorization
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {plan_ids: [no-such-plan]}
        validations: *not_found

      - id: audit_unknown_portfolio
        title: So does a read of a portfolio that does not exist
        task: get_plan_audit_logs
        doc_ref: *authorization
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {portfolio_plan_ids: [no-such-portfolio]}
        validations: *not_found

      - id: audit_as_stranger
        title: Another buyer is told that the plan does not exist
        task: get_plan_audit_logs
        doc_ref: *authorization
        auth: second_principal
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {plan_ids: [national_plan], include_entries: true}
        validations: *not_found

  - id: record_of_action
    skip_if: "!context.first.governance_context"
    steps:
      - id: audit_action_as_stranger
        title: The token of an action does not open its record to another buyer
        task: get_plan_audit_logs
        doc_ref: *authorization
        auth: second_principal
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {governance_contexts: [$context.first.governance_context], include_entries: true}
        validations: *not_found

  - id: portfolio
    optional: true
    skip_if: "!context.plans"
    steps:
      - id: sync_portfolio
        title: Make the regional plan a member of a portfolio
        task: sync_plans
        doc_ref: *plans_page
        sample_request:
          plans: [{<<: *plan, plan_id: portfolio_plan, portfolio: {member_plan_ids: [regional_plan]}}]
        context_outputs: [{name: portfolio, path: "plans[0].plan_id"}]
        validations: *served

  - id: record_of_portfolio
    skip_if: "!context.portfolio"
    steps:
      - id: audit_portfolio_as_stranger
        title: A portfolio does not open its members' records to another buyer
        task: get_plan_audit_logs
        doc_ref: *authorization
        auth: second_principal
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {portfolio_plan_ids: [$context.portfolio]}
        validations: *not_found
