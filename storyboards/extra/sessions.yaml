id: extra_sessions
title: The end of a Sponsored Intelligence session
summary: A session opens as active, and takes no message once it has been terminated.
track: extra
required_tools: [si_initiate_session]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: session
    steps:
      - id: open
        title: A new session is active
        task: si_initiate_session
        doc_ref: &page /sponsored-intelligence/specification
        stateful: true
        sample_request:
          intent: The user wants to compare electric cars
          identity: {consent_granted: false, anonymous_session_id: $generate:uuid_v4}
        context_outputs: [{name: session, path: session_id}]
        validations: [{check: field_value, path: session_status, value: active}]

      - id: terminate
        title: It can be terminated
        task: si_terminate_session
        doc_ref: *page
        stateful: true
        sample_request: {session_id: $context.session, reason: user_exit}
        validations: [{check: field_value, path: terminated, value: true}]

      - id: late_message
        title: A message after that is refused
        task: si_send_message
        doc_ref: *page
        stateful: true
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {session_id: $context.session, message: Are you still there}
        validations: [{check: error_code, allowed_values: [SESSION_TERMINATED, SESSION_NOT_FOUND]}]
