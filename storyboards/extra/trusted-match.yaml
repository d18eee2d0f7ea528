# The seller, the property and the user are made up, so a router has nothing to offer.
id: extra_trusted_match
title: A Trusted Match router
summary: A router serves only its publisher, keeps the two messages apart, and offers an unknown seller nothing.
track: extra
requires: [trusted_match_publisher_auth_runner]
phases:
  - id: no_credential
    steps:
      - id: anonymous_context
        title: A context match is closed to a caller with no credential
        task: trusted_match_missing_auth_context_probe
        doc_ref: &page /trusted-match/specification
        sample_request: &context
          type: context_match_request
          request_id: $generate:uuid_v4
          property_rid: 01890a5d-ac96-774b-bcce-b302099a8057
          property_type: website
          placement_id: article-top
          seller_agent_url: &seller "https://no-such-seller.example/mcp"
          context_signals: {topics: ["632"]}
        validations: &refused [{check: http_status_in, allowed_values: [401, 403]}]

      - id: anonymous_identity
        title: An identity match is closed to a caller with no credential
        task: trusted_match_missing_auth_identity_probe
        doc_ref: *page
        sample_request: &identity
          type: identity_match_request
          request_id: $generate:uuid_v4
          seller_agent_url: *seller
          identities: &identities [{user_token: no-such-user, uid_type: publisher_first_party}]
          consent: &consent {gdpr: false}
        validations: *refused

  - id: wrong_endpoint
    steps:
      - id: identity_on_context
        title: An identity match at the context endpoint gets HTTP 400
        task: trusted_match_context_request
        doc_ref: *page
        expect_error: true
        sample_request: *identity
        validations: &malformed [{check: http_status, value: 400}]

      - id: context_on_identity
        title: A context match at the identity endpoint gets HTTP 400
        task: trusted_match_identity_request
        doc_ref: *page
        expect_error: true
        sample_request: *context
        validations: *malformed

  - id: matching
    releases: ["3.1+"]
    steps:
      - id: context
        title: A context match for an unknown seller has no offers
        task: trusted_match_context_request
        doc_ref: *page
        sample_request: *context
        validations: [{check: array_length, path: offers, value: 0}]

      - id: identity
        title: An identity match for an unknown seller has no packages, and none of a provider's own fields
        task: trusted_match_identity_request
        doc_ref: *page
        sample_request: &repeated
          type: identity_match_request
          request_id: $generate:uuid_v4#identity
          seller_agent_url: *seller
          identities: *identities
          consent: *consent
        context_outputs: [{name: window, path: serve_window_sec}]
        validations:
          - &nothing {check: array_length, path: eligible_package_ids, value: 0}
          - {check: field_absent, path: tmpx_macros}
          - {check: field_absent, path: tmpx_chunks}

      - id: unknown_packages
        title: Unknown package ids are ignored without an error
        task: trusted_match_identity_request
        doc_ref: *page
        sample_request:
          type: identity_match_request
          request_id: $generate:uuid_v4
          seller_agent_url: *seller
          identities: *identities
          consent: *consent
          package_ids: [no-such-package, no-such-package-either]
        validations: [*nothing]

  - id: repeating
    skip_if: "!context.window"
    steps:
      - id: repeated_identity
        title: A repeated request_id gets the same reply
        task: trusted_match_identity_request
        doc_ref: *page
        sample_request: *repeated
        validations: [*nothing, {check: field_equals_context, path: serve_window_sec, context_key: window}]
