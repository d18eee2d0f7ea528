id: extra_outside_buys
title: A media buy that was not booked through AdCP
summary: A paused buy that the test controller made, and that can be read by its id, is listed by its status too.
track: extra
required_tools: [get_media_buys]
requires: [controller]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: seeding
    optional: true
    steps:
      - id: seed
        title: Seed a paused buy
        task: comply_test_controller
        doc_ref: /building/by-layer/L3/comply-test-controller#seed_media_buy
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          scenario: seed_media_buy
          params: {media_buy_id: &buy "$generate:uuid_v4#buy", fixture: {status: paused, currency: USD}}
        context_outputs: [{name: seeded, path: success}]
        validations: [{check: field_value, path: success, value: true}]

  # A controller may keep its fixtures apart from the account, so the buy must first be seen there.
  - id: reading
    optional: true
    skip_if: "!context.seeded"
    steps:
      - id: read
        title: Read it by its id
        task: get_media_buys
        doc_ref: &page /media-buy/specification#account-ownership-vs-creation-surface
        sample_request: {account: *account, media_buy_ids: [*buy]}
        context_outputs: [{name: status, path: "media_buys[0].status"}]
        validations: [{check: field_contains, path: "media_buys[*].media_buy_id", value: *buy}]

  - id: listing
    skip_if: "context.status != 'paused'"
    steps:
      - id: list_paused
        title: The account's paused buys can be listed
        task: get_media_buys
        doc_ref: *page
        sample_request: {account: *account, status_filter: [paused], pagination: {max_results: 5}}
        validations: [{check: array_length, path: media_buys, min: 1}]
