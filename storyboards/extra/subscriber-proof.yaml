id: extra_subscriber_proof
title: Proving control of a subscriber's endpoint
summary: The challenge is signed and names the registration, a wrong echo proves nothing, and a dry run sends none.
track: extra
introduced_in: "3.1"
requires: [webhook_receiver]
required_tools: [sync_accounts]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: control
    optional: true
    steps:
      - id: paused
        title: Register a paused subscriber
        task: sync_accounts
        doc_ref: &page /building/by-layer/L1/security#webhook-url-validation-ssrf
        sample_request:
          accounts:
            - brand: &brand {domain: acmeoutdoor.example}
              operator: &operator pinnacle-agency.example
              billing: operator
              notification_configs:
                - subscriber_id: paused
                  url: "https://example.com/webhooks"
                  event_types: [creative.status_changed]
                  active: false
        context_outputs: [{name: subscriber, path: "accounts[0].notification_configs[0]"}]
        validations: [{check: status_code}]

  - id: activating
    optional: true
    skip_if: "!context.subscriber"
    steps:
      - id: rehearsal
        title: Rehearse an active subscriber
        task: sync_accounts
        doc_ref: *page
        sample_request:
          dry_run: true
          accounts:
            - brand: *brand
              operator: *operator
              billing: operator
              notification_configs:
                - subscriber_id: rehearsal
                  url: "{{runner.webhook_url:rehearsal}}"
                  event_types: [creative.status_changed]
                  active: true
        validations: [{check: status_code}]

      - id: activation
        title: Register an active subscriber
        task: sync_accounts
        doc_ref: *page
        sample_request:
          accounts:
            - brand: *brand
              operator: *operator
              billing: operator
              notification_configs:
                - subscriber_id: activation
                  url: "{{runner.webhook_url:activation}}"
                  event_types: [creative.status_changed]
                  active: true
        validations: [{check: status_code}]

  - id: challenges
    skip_if: "!context.subscriber"
    steps:
      - id: rehearsal_is_silent
        title: A dry run sends no challenge
        task: expect_no_webhook_challenge
        doc_ref: *page
        triggered_by: rehearsal

      - id: wrong_echo
        title: A subscriber that echoes another value does not become active
        task: sync_accounts
        doc_ref: *page
        sample_request:
          accounts:
            - brand: *brand
              operator: *operator
              billing: operator
              notification_configs:
                - subscriber_id: wrong_echo
                  url: "{{runner.webhook_url:wrong_echo}}"
                  event_types: [creative.status_changed]
                  active: true
        retry_trigger: {count: 10}
        negative_path: payload_well_formed
        validations: [{check: refused_or_excludes, path: "accounts[*].notification_configs[*].active", value: true}]

      - id: challenge
        title: The challenge is signed and random, and names the registration
        task: expect_webhook_challenge
        doc_ref: *page
        triggered_by: activation
        webhook_payload_schema_ref: core/webhook-challenge.json

  - id: clean_up
    optional: true
    skip_if: "!context.subscriber"
    steps:
      - id: clear
        title: Remove the subscribers
        task: sync_accounts
        doc_ref: *page
        sample_request:
          accounts:
            - brand: *brand
              operator: *operator
              billing: operator
              notification_configs: []
        validations: [{check: status_code}]
