id: extra_events
title: An event source, its events and goals on it
summary: A synced source is listed and takes events, an unknown one takes none, and goals that cannot be met are refused.
track: extra
required_tools: [sync_event_sources]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: setup
    optional: true
    steps:
      - id: before
        title: List the event sources
        task: sync_event_sources
        doc_ref: &page /media-buy/task-reference/sync_event_sources
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        validations: &served [{check: status_code}]

      - id: create
        title: Sync an event source
        task: sync_event_sources
        doc_ref: *page
        sample_request:
          account: *account
          event_sources: [{event_source_id: site, name: Web shop, event_types: [purchase]}]
        context_outputs:
          - name: source
            path: "event_sources[*]"
            where: [{path: /action, operator: equals, value: created}]
        validations: *served

  - id: discovery
    skip_if: &no_source "!context.source"
    steps:
      - id: discover
        title: It is listed
        severity: advisory  # the schema describes this, with no MUST
        task: sync_event_sources
        doc_ref: *page
        sample_request: {account: *account}
        validations: [{check: field_contains, path: "event_sources[*].event_source_id", value: site}]

  - id: logging
    optional: true
    skip_if: *no_source
    steps:
      - id: log
        title: Log a test event
        task: log_event
        doc_ref: &log_page /media-buy/task-reference/log_event
        sample_request:
          test_event_code: adcp-grade
          event_source_id: site
          events: &events
            - {event_id: order_1, event_type: purchase, event_time: "2026-03-01T00:00:00Z", user_match: {click_id: c1}}
        context_outputs: [{name: logged, path: ""}]
        validations: *served

  - id: bad_logging
    skip_if: "!context.logged.events_processed"
    steps:
      - id: unknown_source
        title: An event for a source that was never synced is not processed
        task: log_event
        doc_ref: *log_page
        negative_path: payload_well_formed
        sample_request:
          test_event_code: adcp-grade
          event_source_id: no-such-source
          events: *events
        validations: [{check: refused_or_excludes, path: events_processed, value: 1}]

  # An order that awaits a person has not been booked, so these steps let it pass.
  - id: goals
    skip_if: *no_source
    requires_capability: {path: media_buy.conversion_tracking, present: true}
    steps:
      - id: no_value_field
        title: A goal on conversion value that names no value field is not booked
        task: create_media_buy
        doc_ref: &goals /media-buy/conversion-tracking
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: 5000
              optimization_goals:
                - kind: event
                  event_sources: [{event_source_id: site, event_type: purchase}]
                  target: {kind: maximize_value}
        validations: &not_booked [{check: field_absent, path: media_buy_id}]

  - id: windows
    releases: ["3.1+"]
    skip_if: *no_source
    requires_capability: {path: media_buy.conversion_tracking.attribution_windows, present: true}
    steps:
      - id: odd_window
        title: An attribution window that the seller does not declare is not booked
        task: create_media_buy
        doc_ref: *goals
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages:
            - product_id: test-product
              pricing_option_id: test-pricing
              budget: 5000
              optimization_goals:
                - kind: event
                  event_sources: [{event_source_id: site, event_type: purchase}]
                  attribution_window: {post_click: {interval: 7919, unit: days}}
        validations: *not_booked
