id: extra_artifacts
title: The content beside which a buy ran
summary: A seller returns the artifacts of the buy, and of the kind, that were asked for.
track: extra
required_tools: [get_media_buy_artifacts]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000}
phases:
  - id: order
    optional: true
    steps:
      - id: book
        title: Book an order
        task: create_media_buy
        doc_ref: /media-buy/task-reference/create_media_buy
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: $context.budget}]
        if_declined: [{budget: 1000}]
        context_outputs: [{name: buy, path: media_buy_id}]
        validations: [{check: status_code}]

  # A seller may collect artifacts only for buys with content standards, and so may decline.
  - id: artifacts
    skip_if: "!context.buy"
    steps:
      - id: read_failures
        title: Ask for those of its artifacts that failed
        task: get_media_buy_artifacts
        doc_ref: /governance/content-standards/tasks/get_media_buy_artifacts
        negative_path: payload_well_formed
        sample_request: {account: *account, media_buy_id: $context.buy, failures_only: true}
        validations: [{check: refused_or_excludes, path: "artifacts[*].local_verdict", value: pass}]
