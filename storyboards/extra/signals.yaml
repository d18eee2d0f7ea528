id: extra_signals
title: Activating a signal
summary: An activation is safe to retry, and its key cannot be used for another.
track: extra
required_tools: [activate_signal]
requires_capability: {path: adcp.idempotency.supported, equals: true}
prerequisites: {test_kit: test_kits/extra.yaml}
context: {platform: pinnacle-dsp}
phases:
  # The agent may not serve this destination, or may want governance approval first.
  - id: activation
    optional: true
    steps:
      - id: find
        title: Find a signal
        task: get_signals
        doc_ref: /signals/tasks/get_signals
        sample_request:
          account: &account {brand: {domain: novamotors.example}, operator: pinnacle-agency.example}
        context_outputs:
          - {name: signal, path: "signals[0]"}
          - {name: segment, path: "signals[0].signal_agent_segment_id"}
          - {name: pricing, path: "signals[0].pricing_options[0].pricing_option_id"}
        validations: [{check: status_code}]

      - id: activate
        title: Activate it
        task: activate_signal
        doc_ref: /signals/tasks/activate_signal
        sample_request: &activation
          idempotency_key: &key $generate:uuid_v4#activation
          account: *account
          signal_agent_segment_id: $context.segment
          pricing_option_id: $context.pricing
          destinations: &destinations [{type: platform, platform: $context.platform, account: first-seat}]
          context: {Note: " Zoë's 広告 ", ratio: 0.25, flag: false, trail: [3, 1, {}]}
        if_declined: [{platform: "$context.signal.deployments[0].platform"}]
        context_outputs: [{name: activation, path: ""}]
        validations: [{check: status_code}]

  - id: reuse
    skip_if: >-
      !context.activation || context.activation.status == 'working'
      || context.activation.status == 'input-required'
    steps:
      - id: retry
        title: A retry succeeds
        task: activate_signal
        doc_ref: &page /building/by-layer/L1/security#idempotency
        sample_request: *activation
        validations: [{check: status_code}]

      - id: other_destination
        title: Another destination under the same key is a conflict
        task: activate_signal
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          idempotency_key: *key
          account: *account
          signal_agent_segment_id: $context.segment
          pricing_option_id: $context.pricing
          destinations: [{type: platform, platform: $context.platform, account: second-seat}]
        validations: [{check: error_code, value: IDEMPOTENCY_CONFLICT}]

      - id: missing_key
        title: An activation with no idempotency key is refused
        task: activate_signal
        doc_ref: *page
        expect_error: true
        negative_path: schema_invalid
        omit_idempotency_key: true
        sample_request:
          account: *account
          signal_agent_segment_id: $context.segment
          pricing_option_id: $context.pricing
          destinations: *destinations
        validations: [{check: error_code, allowed_values: [INVALID_REQUEST, VALIDATION_ERROR]}]

  - id: keys
    optional: true
    skip_if: "!context.activation"
    steps:
      - id: search_again
        title: Find the signal again, with its deployment
        task: get_signals
        doc_ref: /signals/specification#get_signals
        sample_request: {account: *account, destinations: *destinations}
        validations: [{check: status_code}]

  # Any other refusal may be about this agent, which the marketplace need not know.
  - id: agents
    releases: ["3.1+"]
    requires_capability: {path: specialisms, contains: signal-marketplace}
    skip_if: "!context.activation"
    steps:
      - id: activate_on_agent
        title: A sales agent can be a destination too
        task: activate_signal
        doc_ref: /signals/specification#destination-type-selection
        negative_path: payload_well_formed
        sample_request: &on_agent
          idempotency_key: $generate:uuid_v4#on_agent
          account: *account
          signal_agent_segment_id: $context.segment
          pricing_option_id: $context.pricing
          destinations: &agents [{type: agent, agent_url: "https://wonderstruck.salesagents.example"}]
        context_outputs: [{name: on_agent, path: ""}]
        validations: [{check: not_refused_with, allowed_values: [UNSUPPORTED_FEATURE]}]

  # The official suite has a marketplace give its caller access to that agent's deployments.
  - id: agents_key
    skip_if: "context.on_agent.deployments[0].is_live != true"
    steps:
      - id: key_on_agent
        title: A live deployment on the sales agent has its key
        task: activate_signal
        doc_ref: /signals/specification#activate_signal
        sample_request: *on_agent
        validations: [{check: field_present, path: "deployments[0].activation_key"}]

  - id: agents_key_again
    optional: true
    skip_if: "context.on_agent.deployments[0].is_live != true"
    steps:
      - id: search_on_agent
        title: Find the signal again, with that deployment
        task: get_signals
        doc_ref: /signals/specification#get_signals
        sample_request: {account: *account, destinations: *agents}
        validations: [{check: status_code}]

  - id: strangers
    steps:
      - id: anonymous_search
        title: A caller with no credential is given no activation key
        task: get_signals
        doc_ref: /signals/specification#activation-key-security
        auth: none
        negative_path: payload_well_formed
        sample_request: {destinations: *destinations}
        validations: [{check: field_absent, path: "signals[*].deployments[*].activation_key"}]
