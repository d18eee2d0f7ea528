id: extra_test_headers
title: The retired test headers
summary: X-Dry-Run, X-Test-Session-ID and X-Mock-Time change nothing.
track: extra
required_tools: [create_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: ordering
    optional: true
    steps:
      - id: order
        title: Place an order with the three headers
        task: create_media_buy
        doc_ref: &page /media-buy/advanced-topics/sandbox#sandbox-vs-dry-run
        headers: {X-Dry-Run: "true", X-Test-Session-ID: retired-test-headers, X-Mock-Time: "2021-03-04T05:06:07Z"}
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: 1000}]
        context_outputs: [{name: order, path: ""}]
        validations: [{check: status_code}]

  # The rules see to it that the buy is there.
  - id: reading
    optional: true
    skip_if: "!context.order.media_buy_id"
    steps:
      - id: read
        title: Read the buy without those headers
        task: get_media_buys
        doc_ref: *page
        sample_request: {account: *account, media_buy_ids: [$context.order.media_buy_id]}
        validations: [{check: status_code}]
