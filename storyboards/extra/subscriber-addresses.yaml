# Each subscriber is paused, so an agent that takes one still sends it nothing.
id: extra_subscriber_addresses
title: Subscribers at addresses that are not public
summary: A subscriber on loopback is refused, even while paused.
track: extra
introduced_in: "3.1"
requires: [no_local_webhooks]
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

  - id: refusals
    skip_if: "!context.subscriber"
    steps:
      - id: loopback_address
        title: A paused subscriber on loopback is refused
        task: sync_accounts
        doc_ref: *page
        sample_request:
          accounts:
            - brand: *brand
              operator: *operator
              billing: operator
              notification_configs:
                - subscriber_id: loopback_address
                  url: "https://127.0.0.1/webhooks"
                  event_types: [creative.status_changed]
                  active: false
        negative_path: payload_well_formed
        validations:
          - {check: refused_or_excludes, path: "accounts[*].notification_configs[*].url", value: "https://127.0.0.1/webhooks"}

      - id: mapped_address
        title: A paused subscriber on loopback, written as an IPv6 address, is refused
        task: sync_accounts
        doc_ref: *page
        sample_request:
          accounts:
            - brand: *brand
              operator: *operator
              billing: operator
              notification_configs:
                - subscriber_id: mapped_address
                  url: "https://[::ffff:127.0.0.1]/webhooks"
                  event_types: [creative.status_changed]
                  active: false
        negative_path: payload_well_formed
        validations:
          - {check: refused_or_excludes, path: "accounts[*].notification_configs[*].subscriber_id", value: mapped_address}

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
