id: extra_signal_feed
title: The wholesale feed of signals
summary: The feed is answered at once, and its version stands for its content.
track: extra
introduced_in: "3.1"
required_tools: [get_signals]
requires_capability: {path: signals.discovery_modes, contains: wholesale}
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: feed
    optional: true
    steps:
      - &read
        id: first_page
        title: Read the feed's first signal
        task: get_signals
        doc_ref: &page /signals/tasks/get_signals
        sample_request: &first
          <<: &feed
            account: {brand: {domain: novamotors.example}, operator: pinnacle-agency.example}
            discovery_mode: wholesale
          pagination: {max_results: 1}
        context_outputs: [{name: page, path: ""}]
        validations: [{check: status_code}]

      - <<: *read
        id: with_webhook
        title: Read it with a webhook
        sample_request: {<<: *first, push_notification_config: {url: "https://pinnacle-agency.example/signals"}}
        context_outputs: []

  - id: public_feed
    requires_capability: {path: specialisms, contains: signal-marketplace}
    steps:
      - id: without_account
        title: A marketplace's feed needs no account
        task: get_signals
        doc_ref: /signals/specification#signal-agent-types
        negative_path: payload_well_formed
        sample_request: {discovery_mode: wholesale, pagination: {max_results: 1}}
        validations: [{check: status_code}]

  - id: paging
    skip_if: "!context.page.pagination.cursor"
    steps:
      - <<: *read
        id: next_page
        title: The cursor leads on
        sample_request: {<<: *feed, pagination: {max_results: 1, cursor: $context.page.pagination.cursor}}
        context_outputs: []

  - id: versions
    skip_if: "!context.page.wholesale_feed_version"
    steps:
      - <<: *read
        id: same_version
        title: The feed's own version is taken as a condition
        sample_request: &probe {<<: *first, if_wholesale_feed_version: $context.page.wholesale_feed_version}
        context_outputs: []

      - &changed
        id: other_version
        title: Another version gets the feed
        task: get_signals
        doc_ref: *page
        sample_request: {<<: *first, if_wholesale_feed_version: no-such-version}
        validations: [{check: field_absent, path: unchanged}]

  - id: pricing_versions
    skip_if: "!context.page.wholesale_feed_version || !context.page.pricing_version"
    steps:
      - <<: *changed
        id: other_pricing_version
        title: Another pricing version gets the feed
        sample_request: {<<: *probe, if_pricing_version: no-such-version}

  - id: filtering
    optional: true
    skip_if: "!context.page.wholesale_feed_version"
    steps:
      - <<: *read
        id: filtered
        title: Read the feed with filters
        sample_request: {<<: *first, filters: {catalog_types: [marketplace, owned], max_cpm: 900}}
        context_outputs: [{name: filtered_version, path: wholesale_feed_version}]

  - id: reordering
    skip_if: "!context.filtered_version"
    steps:
      - <<: *changed
        id: reordered
        title: The same filters in another order give the same version
        sample_request: {<<: *first, filters: {max_cpm: 900, catalog_types: [owned, marketplace]}}
        validations: [{check: field_value, path: wholesale_feed_version, value: $context.filtered_version}]
