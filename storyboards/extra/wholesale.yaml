id: extra_wholesale
title: The wholesale feed of products
summary: The feed is read page by page and conditionally, and equal filters give it one version.
track: extra
introduced_in: "3.1"
required_tools: [get_products]
requires_capability: {path: media_buy.buying_modes, contains: wholesale}
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: reading
    optional: true
    steps:
      - id: first_page
        title: Read the first page of the feed
        task: get_products
        doc_ref: &page /media-buy/task-reference/get_products
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          buying_mode: wholesale
          pagination: {max_results: 1}
        context_outputs: [{name: page, path: ""}]
        validations: &served [{check: status_code}]

  - id: paging
    optional: true
    skip_if: "!context.page.pagination.cursor"
    steps:
      - id: second_page
        title: Read its second page
        task: get_products
        doc_ref: *page
        sample_request:
          account: *account
          buying_mode: wholesale
          pagination: {max_results: 1, cursor: $context.page.pagination.cursor}
        validations: *served

  - id: conditions
    optional: true
    skip_if: "!context.page.wholesale_feed_version"
    steps:
      - id: other_version
        title: Ask for the feed unless it has a version that it never had
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, buying_mode: wholesale, if_wholesale_feed_version: no-such-version}
        validations: *served

      - id: filtered
        title: Read the feed for two channels
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, buying_mode: wholesale, filters: {channels: [display, ctv], is_fixed_price: true}}
        context_outputs: [{name: filtered, path: ""}]
        validations: *served

  - id: versions
    skip_if: "!context.filtered.wholesale_feed_version"
    steps:
      - id: reordered_filters
        title: The same filters in another order get the same version
        task: get_products
        doc_ref: *page
        sample_request: {account: *account, buying_mode: wholesale, filters: {is_fixed_price: true, channels: [ctv, display]}}
        validations:
          - {check: field_value, path: wholesale_feed_version, value: $context.filtered.wholesale_feed_version}
