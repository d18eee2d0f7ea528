# The writes name things that do not exist, so an agent that lets them in still books nothing.
id: extra_authentication
title: Authentication on each protected task
summary: Every task that touches an account refuses a caller with no credential, a made-up one or a near miss.
track: extra
required_tools:
  [create_media_buy, list_creatives, sync_creatives, sync_accounts, list_accounts, activate_signal,
   list_property_lists]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: no_credential
    steps:
      - id: anonymous_create_media_buy
        title: create_media_buy is closed to a caller with no credential
        task: create_media_buy
        doc_ref: &page /building/by-layer/L2/authentication
        auth: none
        expect_error: true
        sample_request: &order
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          brand: {domain: acmeoutdoor.example}
          start_time: "2099-05-01T00:00:00Z"
          end_time: "2099-06-01T00:00:00Z"
          packages: [{product_id: no-such-product, pricing_option_id: no-such-option, budget: 5000}]
        validations: &refused [{check: refused_for_auth}, {check: on_401_require_header}]

      - id: anonymous_update_media_buy
        title: update_media_buy is closed to a caller with no credential
        task: update_media_buy
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: &pause {account: *account, media_buy_id: no-such-media-buy, paused: true}
        validations: *refused

      - id: anonymous_get_media_buys
        title: get_media_buys is closed to a caller with no credential, even on an open session
        same_session: true
        task: get_media_buys
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: &own {account: *account}
        validations: *refused

      - id: anonymous_get_media_buy_delivery
        title: get_media_buy_delivery is closed to a caller with no credential
        task: get_media_buy_delivery
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: *own
        validations: *refused

      - id: anonymous_provide_performance_feedback
        title: provide_performance_feedback is closed to a caller with no credential
        task: provide_performance_feedback
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request:
          account: *account
          media_buy_id: no-such-media-buy
          measurement_period: {start: "2025-01-01T00:00:00Z", end: "2025-02-01T00:00:00Z"}
          performance_index: 1
        validations: *refused

      - id: anonymous_list_creatives
        title: list_creatives is closed to a caller with no credential
        task: list_creatives
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: *own
        validations: *refused

      - id: anonymous_sync_creatives
        title: sync_creatives is closed to a caller with no credential
        task: sync_creatives
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: &creatives
          account: *account
          dry_run: true
          creatives:
            - creative_id: extra-anonymous
              name: Anonymous
              format_id: {agent_url: "https://creative.adcontextprotocol.org", id: display_300x250_image}
              assets: {}
        validations: *refused

      - id: anonymous_list_accounts
        title: list_accounts is closed to a caller with no credential
        task: list_accounts
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: {}
        validations: *refused

      - id: anonymous_sync_accounts
        title: sync_accounts is closed to a caller with no credential
        task: sync_accounts
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: &accounts
          dry_run: true
          accounts: [{brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example, billing: operator}]
        validations: *refused

      - id: anonymous_sync_audiences
        title: sync_audiences is closed to a caller with no credential
        task: sync_audiences
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: *own
        validations: *refused

      - id: anonymous_activate_signal
        title: activate_signal is closed to a caller with no credential
        task: activate_signal
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: &activation
          account: *account
          signal_agent_segment_id: no-such-signal
          destinations: [{type: platform, platform: no-such-platform}]
        validations: *refused

      - id: anonymous_list_property_lists
        title: list_property_lists is closed to a caller with no credential
        task: list_property_lists
        doc_ref: *page
        auth: none
        expect_error: true
        sample_request: *own
        validations: *refused

  - id: made_up_credential
    steps:
      - id: impostor_create_media_buy
        title: create_media_buy is closed to a caller with a made-up token
        task: create_media_buy
        doc_ref: *page
        auth: {type: api_key, value_strategy: random_invalid}
        expect_error: true
        sample_request: *order
        validations: *refused

      - id: impostor_get_media_buys
        title: get_media_buys is closed to a caller with a made-up token, even on an open session
        same_session: true
        task: get_media_buys
        doc_ref: *page
        auth: {type: oauth_bearer, value_strategy: random_invalid_jwt}
        expect_error: true
        sample_request: *own
        validations: *refused

      - id: impostor_sync_creatives
        title: sync_creatives is closed to a caller with a made-up token
        task: sync_creatives
        doc_ref: *page
        auth: {type: api_key, value_strategy: random_invalid}
        expect_error: true
        sample_request: *creatives
        validations: *refused

      - id: impostor_sync_accounts
        title: sync_accounts is closed to a caller with a made-up token
        task: sync_accounts
        doc_ref: *page
        auth: {type: api_key, value_strategy: random_invalid}
        expect_error: true
        sample_request: *accounts
        validations: *refused

      - id: impostor_activate_signal
        title: activate_signal is closed to a caller with a made-up token
        task: activate_signal
        doc_ref: *page
        auth: {type: api_key, value_strategy: random_invalid}
        expect_error: true
        sample_request: *activation
        validations: *refused

      - id: made_up_password
        title: get_media_buys is closed to a caller with a made-up password
        task: get_media_buys
        doc_ref: *page
        auth: {type: basic, value_strategy: random_invalid}
        expect_error: true
        sample_request: *own
        validations: *refused

  # An agent that compares only a part of the secret, or ignores its case, lets these in.
  - id: near_misses
    steps:
      - id: altered_credential
        title: The operator's credential is refused with one character changed
        task: get_media_buy_delivery
        doc_ref: *page
        auth: {type: api_key, value_strategy: altered}
        expect_error: true
        sample_request: *own
        validations: *refused

      - id: truncated_credential
        title: The operator's credential is refused with its end cut off
        task: update_media_buy
        doc_ref: *page
        auth: {type: api_key, value_strategy: truncated}
        expect_error: true
        sample_request: *pause
        validations: *refused

      - id: extended_credential
        title: The operator's credential is refused with more at its end
        task: get_media_buys
        doc_ref: *page
        auth: {type: api_key, value_strategy: extended}
        expect_error: true
        sample_request: *own
        validations: *refused

      - id: altered_activation
        title: The operator's credential is refused by activate_signal with one character changed
        task: activate_signal
        doc_ref: *page
        auth: {type: api_key, value_strategy: altered}
        expect_error: true
        sample_request: *activation
        validations: *refused
