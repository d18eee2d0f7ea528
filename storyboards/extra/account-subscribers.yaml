# Every URL is under a reserved name, so that an agent which calls one reaches nobody.
id: extra_account_subscribers
title: An account's subscribers
summary: A set of subscribers is replaced whole or not at all, and an invalid one is refused.
track: extra
introduced_in: "3.1"
required_tools: [sync_accounts]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: subscribing
    optional: true
    steps:
      - id: declare
        title: Declare an account with two paused subscribers
        task: sync_accounts
        doc_ref: &page /accounts/tasks/sync_accounts#account-level-webhook-subscriptions
        sample_request:
          accounts:
            - <<: &entry {brand: {domain: acmeoutdoor.example}, operator: subscribers.pinnacle-agency.example, billing: operator}
              notification_configs:
                - &kept
                  subscriber_id: kept
                  url: https://buyer.example/kept
                  event_types: [creative.status_changed]
                  active: false
                - <<: *kept
                  subscriber_id: dropped
                  authentication: {schemes: [Bearer], credentials: made-up-for-this-test-and-opens-nothing}
        context_outputs: [{name: declared, path: "accounts[0]"}]
        validations: [{check: status_code}]

  # The official suite fails a seller that keeps no subscribers at all.
  - id: refusing
    skip_if: &unsubscribed "!context.declared.notification_configs[0]"
    steps:
      - id: media_buy_event
        title: A set in which one subscriber wants a media buy's events is refused whole
        <<: &refused
          task: sync_accounts
          doc_ref: *page
          negative_path: payload_well_formed
          validations:
            - {check: refused_or_excludes, path: "accounts[*].action", allowed_values: [created, updated, unchanged]}
        sample_request:
          accounts:
            - <<: *entry
              notification_configs:
                - {<<: *kept, subscriber_id: valid}
                - {<<: *kept, subscriber_id: invalid, event_types: [creative.status_changed, impairment]}

      - id: plain_http
        title: A paused subscriber with a plain HTTP URL is refused
        <<: *refused
        sample_request:
          accounts: [{<<: *entry, notification_configs: [{<<: *kept, subscriber_id: plain, url: "http://buyer.example/plain"}]}]

  - id: reading
    optional: true
    skip_if: *unsubscribed
    steps:
      - id: read_after_refusals
        title: List the account, which has the subscribers last accepted
        <<: &read
          task: list_accounts
          doc_ref: *page
          sample_request: {account: {brand: {domain: acmeoutdoor.example}, operator: subscribers.pinnacle-agency.example}}
          validations: [{check: status_code}]

      - id: replace
        title: Send only one of the two subscribers
        task: sync_accounts
        doc_ref: *page
        sample_request: {accounts: [{<<: *entry, notification_configs: [*kept]}]}
        validations: [{check: status_code}]

      - id: read_back
        title: List the account, which has only that subscriber
        <<: *read

  - id: status_events
    releases: ["3.2+"]
    requires_capability: {path: account.notifications, present: false}
    skip_if: *unsubscribed
    steps:
      - id: status_event
        title: A seller that declares no account notifications refuses a subscriber to them
        <<: *refused
        sample_request:
          accounts: [{<<: *entry, notification_configs: [{<<: *kept, event_types: [account.status_changed]}]}]

  - id: clearing
    skip_if: *unsubscribed
    steps:
      - id: clear
        title: An empty set removes every subscriber
        task: sync_accounts
        doc_ref: *page
        sample_request: {accounts: [{<<: *entry, notification_configs: []}]}
        validations: [{check: field_absent, path: "accounts[0].notification_configs[0]"}]
