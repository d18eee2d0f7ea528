id: extra_governed_signals
title: Activating a signal on a governed account
summary: Once an account has a governance agent, an activation needs that agent's approval.
track: extra
introduced_in: "3.1"
required_tools: [activate_signal]
# The official suite governs a marketplace's account too, and no call takes that back.
requires_capability: {path: specialisms, contains: signal-marketplace}
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: before
    optional: true
    steps:
      - id: find
        title: Find a signal
        task: get_signals
        requires_tool: sync_governance
        doc_ref: &page /signals/tasks/activate_signal#governance
        stateful: true
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs:
          - {name: segment, path: "signals[0].signal_agent_segment_id"}
          - {name: pricing, path: "signals[0].pricing_options[0].pricing_option_id"}
        validations: [{check: status_code}]

      - id: govern
        title: Give the account a governance agent
        task: sync_governance
        doc_ref: *page
        stateful: true
        sample_request:
          accounts:
            - account: *account
              governance_agents:
                - url: https://governance.pinnacle-agency.example/mcp
                  authentication: {schemes: [Bearer], credentials: not-a-secret-not-a-secret-not-a-secret}
        context_outputs: [{name: governed, path: ""}]
        validations: [{check: field_value, path: "accounts[0].status", value: synced}]

  - id: after
    skip_if: "!context.governed"
    steps:
      - &refused
        id: no_context
        title: An activation with no approval is refused
        task: activate_signal
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: &activation
          account: *account
          signal_agent_segment_id: $context.segment
          pricing_option_id: $context.pricing
          destinations: [{type: platform, platform: the-trade-desk, account: first-seat}]
        validations: [{check: error_code, value: PERMISSION_DENIED}]

      - <<: *refused
        id: made_up_context
        title: An activation with a made-up approval is refused
        sample_request: {<<: *activation, governance_context: no-such-approval}
        validations: [{check: error_code}]
