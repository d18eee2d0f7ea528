# The task is the one that the official security storyboard probes: a protected read of the agent's.
id: extra_credentials
title: Where a credential travels
summary: The Authorization header is enough by itself, an empty token is none, and no argument stands in for one.
track: extra
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: refusals
    steps:
      - id: empty_token
        title: An empty bearer token is refused
        task: &task $test_kit.auth.probe_task
        task_default: list_creatives
        doc_ref: &page /building/by-layer/L2/authentication#static-authorization-credentials-30-baseline
        auth: {type: api_key, value_strategy: empty}
        expect_error: true
        sample_request: {}
        validations: [{check: refused_for_auth}]

  - id: self_assertion
    releases: ["3.1+"]
    steps:
      - id: asserted_identity
        title: A caller with no credential is refused, whoever it says that it is
        task: *task
        task_default: list_creatives
        doc_ref: /building/by-layer/L1/security#agent-identity
        auth: none
        expect_error: true
        sample_request: {buyer_agent_url: "https://pinnacle-agency.example/mcp"}
        # An agent may find the unknown field before it looks for a credential.
        validations: [{check: refused_or_excludes}]

  # An agent may guard the whole endpoint, and this needs no read that it serves.
  - id: discovery
    releases: ["3.1+"]
    steps:
      - id: discovery_without_alias
        title: get_adcp_capabilities is served with no x-adcp-auth beside the Authorization header
        task: get_adcp_capabilities
        doc_ref: *page
        auth: {type: api_key, value_strategy: without_alias}
        sample_request: {}
        validations: [{check: status_code}]

  - id: control
    optional: true
    releases: ["3.1+"]
    steps:
      - id: served
        title: Read with the operator's credential
        task: *task
        task_default: list_creatives
        doc_ref: *page
        sample_request: {}
        context_outputs: [{name: reply, path: ""}]
        validations: [{check: status_code}]

  - id: placement
    releases: ["3.1+"]
    skip_if: "!context.reply"
    steps:
      - id: authorization_alone
        title: The token is accepted in the Authorization header, with no x-adcp-auth beside it
        task: *task
        task_default: list_creatives
        doc_ref: *page
        auth: {type: api_key, value_strategy: without_alias}
        sample_request: {}
        validations: [{check: status_code}]

      - id: credential_in_arguments
        title: A credential among the arguments is refused
        task: *task
        task_default: list_creatives
        doc_ref: /building/by-layer/L2/authentication#credential-placement
        negative_path: payload_well_formed
        sample_request: {ext: {adcp_grade: {client_secret: not-a-real-secret}}}
        validations:
          - check: error_code
            value: CREDENTIAL_IN_ARGS
            severity: advisory
            permanent_advisory: {reason: The duty falls only on a seller that detects the credential.}
