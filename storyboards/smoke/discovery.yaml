id: smoke_discovery
title: Capability discovery
summary: Any agent says what it speaks, echoes the caller's context and refuses an unknown version.
track: smoke
required_tools: [get_adcp_capabilities]
prerequisites:
  test_kit: test_kits/smoke.yaml
phases:
  - id: capabilities
    steps:
      - id: declare
        title: The agent declares its versions and protocols
        task: get_adcp_capabilities
        sample_request:
          context: &context {correlation_id: smoke-declare, attempt: 1, labels: [a, b]}
        validations:
          - {check: field_contains, path: "adcp.major_versions[*]", value: 3}
          - {check: field_present, path: "supported_protocols[0]"}
          - check: field_value
            path: context
            value: *context
            description: The context comes back unchanged

      - id: accept_extensions
        title: A request may carry extensions that the agent does not know
        task: get_adcp_capabilities
        sample_request:
          ext: {fernhill: {campaign: spring}}
        validations:
          - {check: field_present, path: "supported_protocols[0]"}
          - check: field_absent
            path: context
            description: A request without a context gets none back

  - id: errors
    steps:
      - id: refuse_unknown_version
        title: A version that the agent does not speak is refused
        task: get_adcp_capabilities
        expect_error: true
        sample_request:
          adcp_major_version: 99
          context: {correlation_id: smoke-version}
        validations:
          - {check: error_code, value: VERSION_UNSUPPORTED}
          - check: field_value
            path: context.correlation_id
            value: smoke-version
            description: An error echoes the context too
