id: extra_sessions
title: Sponsored Intelligence sessions
summary: A session opens as active under an id that cannot be guessed, ends for any reason, and then takes no message.
track: extra
required_tools: [si_initiate_session]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # No task lists offerings, so this is the one that the official suite asks for.
  - id: offering
    optional: true
    steps:
      - &offering
        id: offering
        title: Ask for an offering
        task: si_get_offering
        doc_ref: &page /sponsored-intelligence/specification
        sample_request: {offering_id: novamotors_conversational_v1, intent: An electric car, include_products: true}
        context_outputs: [{name: offered, path: ""}]
        validations: &succeeds [{check: status_code}]

  - id: token
    skip_if: "!context.offered.offering_token"
    steps:
      - <<: *offering
        id: offering_again
        title: The next token cannot be guessed from it
        sample_request: {offering_id: novamotors_conversational_v1, intent: A family car}
        validations:
          - check: is_unpredictable
            path: offering_token
            value: $context.offered.offering_token
            params: {may_repeat: true}

  - id: leaving
    steps:
      - &open
        id: open
        title: Open a session
        task: si_initiate_session
        doc_ref: *page
        sample_request:
          intent: The user wants to compare electric cars
          identity: {consent_granted: false, anonymous_session_id: $generate:uuid_v4}
        context_outputs: [{name: left, path: session_id}]
        validations: *succeeds

      - &end
        id: terminate
        title: The user can leave it
        task: si_terminate_session
        doc_ref: *page
        sample_request: {session_id: $context.left, reason: user_exit}
        context_outputs: [{name: ended, path: ""}]
        validations: [{check: field_value, path: terminated, value: true}]

  # Cards and buttons tend to come only when there is something to sell.
  - id: about_offering
    optional: true
    skip_if: "!context.offered.offering_token"
    steps:
      - <<: *open
        id: open_on_offering
        title: Open a session about the offering
        sample_request:
          intent: The user wants to see this offering
          identity: {consent_granted: false, anonymous_session_id: $generate:uuid_v4}
          offering_id: novamotors_conversational_v1
          offering_token: $context.offered.offering_token
        context_outputs: [{name: shown, path: session_id}]

  - id: leaving_offering
    skip_if: "!context.shown"
    steps:
      - {<<: *end, id: leave_offering, sample_request: {session_id: $context.shown, reason: user_exit}, context_outputs: []}

  - id: after_leaving
    skip_if: "!context.ended"
    steps:
      - &late
        id: late_message
        title: A message after that is refused
        task: si_send_message
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {session_id: $context.left, message: Are you still there}
        validations: [{check: error_code, allowed_values: [SESSION_TERMINATED, SESSION_NOT_FOUND]}]

  - id: buying
    steps:
      - {<<: *open, id: open_to_buy, context_outputs: [{name: bought, path: session_id}]}

      - &message
        id: message
        title: It takes a message
        task: si_send_message
        doc_ref: *page
        sample_request: {session_id: $context.bought, message: Which car goes the furthest}
        context_outputs: [{name: answer, path: ""}]
        validations: *succeeds

  # The agent may close a conversation with any answer.
  - id: asking_to_buy
    skip_if: "context.answer.session_status != 'active'"
    steps:
      - <<: *message
        id: ask_to_buy
        title: It takes a wish to buy
        sample_request: {session_id: $context.bought, message: "I want to buy it now, please go to checkout"}

  - id: handing_off
    skip_if: "context.answer.session_status != 'active' && context.answer.session_status != 'pending_handoff'"
    steps:
      - <<: *end
        id: handoff_transaction
        title: It can end in a purchase
        sample_request: {session_id: $context.bought, reason: handoff_transaction}
        context_outputs: [{name: handed_off, path: ""}]

  - id: after_handoff
    skip_if: "!context.handed_off && context.answer.session_status != 'complete'"
    steps:
      - <<: *late
        id: message_after_handoff
        title: A message to a complete session is refused
        sample_request: {session_id: $context.bought, message: Are you still there}

  - id: other_endings
    steps:
      - {<<: *open, id: open_to_finish, context_outputs: [{name: finished, path: session_id}]}
      - <<: *end
        id: handoff_complete
        title: It can end as complete
        sample_request: {session_id: $context.finished, reason: handoff_complete}

      - {<<: *open, id: open_to_time_out, context_outputs: [{name: idle, path: session_id}]}
      - <<: *end
        id: session_timeout
        title: It can end for want of activity
        sample_request: {session_id: $context.idle, reason: session_timeout}

      - {<<: *open, id: open_to_stop, context_outputs: [{name: stopped, path: session_id}]}
      - <<: *end
        id: host_terminated
        title: The host can end it
        sample_request: {session_id: $context.stopped, reason: host_terminated}

  - id: ids
    steps:
      - <<: *open
        id: open_last
        title: The next session's id cannot be guessed from those before
        context_outputs: []
        validations:
          - check: is_unpredictable
            path: session_id
            allowed_values: [$context.left, $context.bought, $context.finished, $context.idle, $context.stopped]
