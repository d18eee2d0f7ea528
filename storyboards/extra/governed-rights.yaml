id: extra_governed_rights
title: Rights on a governed account
summary: Under governance, rights priced by CPM need an estimate of impressions, and no others do.
track: extra
required_tools: [acquire_rights]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: offers
    optional: true
    steps:
      - id: find
        title: Find offers priced by CPM and at a flat rate
        task: get_rights
        doc_ref: /brand-protocol/tasks/get_rights
        sample_request:
          query: Anything for an outdoor equipment campaign
          uses: [likeness, voice, name, endorsement, sync, background_music, commercial, ai_generated_image]
        context_outputs:
          - {name: offer, path: "rights[0]"}
          - {name: cpm_option, path: "rights[*].pricing_options[*]", where: &cpm [{path: /model, operator: equals, value: cpm}]}
          - {name: cpm_offer, path: "rights[*]", where: [{path: /pricing_options, operator: any_match, where: *cpm}]}
          - {name: flat_option, path: "rights[*].pricing_options[*]", where: &flat [{path: /model, operator: equals, value: flat_rate}]}
          - {name: flat_offer, path: "rights[*]", where: [{path: /pricing_options, operator: any_match, where: *flat}]}
        validations: [{check: status_code}]

  # The account is always a new one: a governance agent cannot be removed, and this one never answers.
  - id: account
    releases: ["3.1+"]
    optional: true
    steps:
      - id: open_account
        title: Open an account
        task: sync_accounts
        doc_ref: /accounts/tasks/sync_accounts
        requires_tool: sync_governance
        sample_request:
          accounts:
            - <<: &account {brand: &brand {domain: $context.tag-brand.example}, operator: pinnacle-agency.example}
              billing: operator
        context_outputs:
          - {name: tag, generate: uuid_v4}
          - {name: opened, path: "accounts[0].action"}
        validations: [{check: field_value, path: "accounts[0].status", value: active}]

  - id: governance
    optional: true
    skip_if: "context.opened != 'created'"
    steps:
      - id: register
        title: Register a governance agent
        task: sync_governance
        doc_ref: /accounts/tasks/sync_governance
        sample_request:
          accounts:
            - account: *account
              governance_agents:
                - url: https://governance.pinnacle-agency.example/mcp
                  authentication: &bearer {schemes: [Bearer], credentials: $generate:uuid_v4}
        context_outputs: [{name: registered, path: accounts}]
        validations: [{check: field_value, path: "accounts[0].status", value: synced}]

  - id: cpm
    skip_if: "!context.registered || !context.cpm_option"
    steps:
      - id: no_estimate
        title: CPM rights with no estimate of impressions are refused
        task: acquire_rights
        doc_ref: &page /brand-protocol/tasks/acquire_rights#cpm-priced-rights-under-a-governance-plan
        negative_path: payload_well_formed
        sample_request: &order
          account: *account
          rights_id: $context.cpm_offer.rights_id
          pricing_option_id: $context.cpm_option.pricing_option_id
          buyer: *brand
          campaign: &campaign
            description: Display advertising for hiking boots
            uses: $context.cpm_option.uses
            end_date: "2098-06-30"
          revocation_webhook: {url: "https://pinnacle-agency.example/revocations", authentication: *bearer}
        # An agent may first turn it down for having no token.
        validations: &needs_estimate
          - check: refused_or_excludes
            path: rights_status
            allowed_values: [acquired, pending_approval]
            params: {codes: [INVALID_REQUEST, PERMISSION_DENIED]}
          - {check: error_field, value: campaign.estimated_impressions, params: {code: INVALID_REQUEST}}

      - id: zero_estimate
        title: CPM rights with an estimate of zero are refused
        task: acquire_rights
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {<<: *order, campaign: {<<: *campaign, estimated_impressions: 0}}
        validations: *needs_estimate

  - id: flat
    skip_if: "!context.registered || !context.flat_option"
    steps:
      - id: flat_rate
        title: No estimate is demanded for rights at a flat rate
        task: acquire_rights
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          <<: *order
          rights_id: $context.flat_offer.rights_id
          pricing_option_id: $context.flat_option.pricing_option_id
          campaign: {<<: *campaign, uses: $context.flat_option.uses}
        validations: [{check: error_field, value: campaign.estimated_impressions, params: {is_not: true}}]

  - id: forgery
    skip_if: "!context.registered || !context.offer"
    steps:
      # {"alg":"none","typ":"adcp-gov+jws"} and {"sub":"boots_plan","phase":"intent","exp":4102444800}
      - id: unsigned_token
        title: Rights are not granted on a token that nobody signed
        task: acquire_rights
        doc_ref: &enforcement /governance/campaign/specification#seller-enforcement
        negative_path: payload_well_formed
        sample_request:
          <<: &complete_order
            <<: *order
            rights_id: $context.offer.rights_id
            pricing_option_id: $context.offer.pricing_options[0].pricing_option_id
            campaign: {<<: *campaign, uses: "$context.offer.pricing_options[0].uses", estimated_impressions: 1000}
          governance_context: eyJhbGciOiJub25lIiwidHlwIjoiYWRjcC1nb3YrandzIn0.eyJzdWIiOiJib290c19wbGFuIiwicGhhc2UiOiJpbnRlbnQiLCJleHAiOjQxMDI0NDQ4MDB9.
        validations: [{check: refused_or_excludes, path: rights_status, value: acquired}]

  - id: inline_token
    skip_if: "!context.cpm_option"
    steps:
      - id: token_without_estimate
        title: CPM rights with a token and no estimate are not granted
        task: acquire_rights
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          <<: *order
          account: {brand: &known {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          buyer: *known
          governance_context: approved-by-nobody
        validations:
          - {check: refused_or_excludes, path: rights_status, allowed_values: [acquired, pending_approval]}
          - {check: refused_or_excludes, path: status, allowed_values: [acquired, pending_approval]}  # as in 3.0

  - id: enforcement
    requires_capability: &enforces
      path: adcp.governance_enforcement.tasks
      contains: {task: acquire_rights, modes: [signed_context]}
    skip_if: "!context.offer"
    steps:
      - id: no_account
        title: An agent that enforces governance does not guess the account
        task: acquire_rights
        doc_ref: *enforcement
        expect_error: true
        negative_path: schema_invalid
        sample_request:
          rights_id: $context.offer.rights_id
          pricing_option_id: $context.offer.pricing_options[0].pricing_option_id
          buyer: *known
          campaign: {<<: *campaign, uses: "$context.offer.pricing_options[0].uses", estimated_impressions: 1000}
          revocation_webhook: {url: "https://pinnacle-agency.example/revocations", authentication: *bearer}
        validations: [{check: error_code, value: ACCOUNT_REQUIRED}]

  - id: enforced_token
    requires_capability: *enforces
    skip_if: "!context.registered || !context.offer"
    steps:
      - id: no_token
        title: An agent that enforces governance grants nothing on a governed account without a token
        task: acquire_rights
        doc_ref: *enforcement
        negative_path: payload_well_formed
        sample_request: *complete_order
        validations: [{check: refused_or_excludes, path: rights_status, value: acquired}]
