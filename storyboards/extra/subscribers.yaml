# The refused URLs name a reserved example domain, which leads nowhere.
id: extra_subscribers
title: The URLs of an account's subscribers
summary: A subscriber needs a web URL even while paused, and is not active until its endpoint has answered.
track: extra
introduced_in: "3.1"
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
      - id: other_scheme
        title: A paused subscriber with an FTP URL is refused
        task: sync_accounts
        doc_ref: *page
        sample_request:
          accounts:
            - brand: *brand
              operator: *operator
              billing: operator
              notification_configs:
                - subscriber_id: other_scheme
                  url: "ftp://subscriber.example/webhooks"
                  event_types: [creative.status_changed]
                  active: false
        negative_path: payload_well_formed
        validations:
          - {check: refused_or_excludes, path: "accounts[*].notification_configs[*].url", value: "ftp://subscriber.example/webhooks"}

      - id: unproven_endpoint
        title: A subscriber whose endpoint cannot answer does not become active
        task: sync_accounts
        doc_ref: *page
        sample_request:
          accounts:
            - brand: *brand
              operator: *operator
              billing: operator
              notification_configs:
                - subscriber_id: unproven_endpoint
                  url: "https://subscriber.example/webhooks"
                  event_types: [creative.status_changed]
                  active: true
        negative_path: payload_well_formed
        validations: [{check: refused_or_excludes, path: "accounts[*].notification_configs[*].active", value: true}]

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
