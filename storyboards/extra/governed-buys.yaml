id: extra_governed_buys
title: Buys on a governed account
summary: Once an account has a governance agent, a seller books nothing without that agent's valid token.
track: extra
required_tools: [create_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000}
phases:
  # The official suites let any other seller record a governance agent and never consult it.
  - id: promise
    steps:
      - id: read_promise
        title: See whether the seller says that it enforces governance
        task: get_adcp_capabilities
        doc_ref: /protocol/get_adcp_capabilities
        context_outputs:
          - name: is_aware
            path: "specialisms[*]"
            where: [{path: "", operator: equals, value: governance-aware-seller}]
          - name: consults
            path: media_buy
            where: [{path: /governance_aware, operator: equals, value: true}]
          - name: enforces
            path: "adcp.governance_enforcement.tasks[*]"
            where: [{path: /task, operator: equals, value: create_media_buy}]
        validations: [{check: status_code}]

  # The account is always a new one: a governance agent cannot be removed, and this one never answers.
  - id: account
    optional: true
    steps:
      - id: open_account
        title: Open an account
        task: sync_accounts
        doc_ref: /accounts/tasks/sync_accounts
        requires_tool: sync_governance
        sample_request:
          accounts:
            - <<: &account {brand: {domain: acmeoutdoor.example}, operator: $context.tag-agency.example}
              billing: operator
        context_outputs:
          - {name: tag, generate: uuid_v4}
          - {name: opened, path: "accounts[0].action"}
        validations: [{check: field_value, path: "accounts[0].status", value: active}]

  - id: control
    optional: true
    skip_if: "context.opened != 'created'"
    steps:
      - id: buy_ungoverned
        title: Book an order while it has no governance agent
        task: create_media_buy
        doc_ref: &page /governance/campaign/specification#seller-enforcement
        sample_request: &order
          account: *account
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: $context.budget}]
        if_declined: [{budget: 1000}]
        context_outputs: [{name: booked, path: media_buy_id}]
        validations: [{check: status_code}]

      - id: register
        title: Register a governance agent
        task: sync_governance
        doc_ref: /accounts/tasks/sync_governance
        sample_request:
          accounts:
            - account: *account
              governance_agents:
                - url: https://governance.pinnacle-agency.example/mcp
                  authentication: {schemes: [Bearer], credentials: $generate:uuid_v4}
        context_outputs: [{name: registered, path: accounts}]
        validations: [{check: field_value, path: "accounts[0].status", value: synced}]

  - id: no_token
    skip_if: "!context.booked || !context.registered || !context.is_aware && !context.consults && !context.enforces"
    steps:
      - id: buy_without_token
        title: An order with no token is refused
        task: create_media_buy
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: &planned {<<: *order, plan_id: boots_plan}
        validations:
          - check: error_code
            allowed_values: [PERMISSION_DENIED, GOVERNANCE_DENIED, GOVERNANCE_UNAVAILABLE]

  # A seller that makes no promise shows by its refusal that it demands a token.
  - id: no_promise
    optional: true
    releases: ["3.1+"]
    skip_if: "!context.booked || !context.registered || context.is_aware || context.consults || context.enforces"
    steps:
      - id: see_if_token_is_demanded
        title: See whether an order with no token is refused
        task: create_media_buy
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: *planned
        context_outputs:
          - {name: demands, path: adcp_error, where: &wants_token [{path: /code, operator: equals, value: PERMISSION_DENIED}]}
          - {name: demands_in_payload, path: "errors[*]", where: *wants_token}

  - id: bad_tokens
    releases: ["3.1+"]
    skip_if: >-
      !context.booked || !context.registered
      || !context.is_aware && !context.consults && !context.enforces && !context.demands && !context.demands_in_payload
    steps:
      - id: buy_with_malformed_token
        title: An order whose token is no JWS is refused
        task: create_media_buy
        doc_ref: &checklist /building/by-layer/L1/security#seller-verification-checklist
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {<<: *planned, governance_context: approved-by-nobody}
        validations: &denied
          - {check: error_code, allowed_values: [PERMISSION_DENIED, governance_token_invalid]}

      # {"alg":"none","typ":"adcp-gov+jws"} and {"sub":"boots_plan","phase":"intent","exp":4102444800}
      - id: buy_with_unsigned_token
        title: An order whose token is not signed is refused
        task: create_media_buy
        doc_ref: *checklist
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          <<: *planned
          governance_context: eyJhbGciOiJub25lIiwidHlwIjoiYWRjcC1nb3YrandzIn0.eyJzdWIiOiJib290c19wbGFuIiwicGhhc2UiOiJpbnRlbnQiLCJleHAiOjQxMDI0NDQ4MDB9.
        validations: *denied
