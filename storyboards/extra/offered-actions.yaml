# A seller may decline any of these. The rules hold each answer to the actions that the buy offered.
id: extra_offered_actions
title: Changes and the actions that a buy offers
summary: A lower budget, another pacing and an earlier end are taken if the buy offers them, and refused if not.
track: extra
required_tools: [update_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: booking
    optional: true
    releases: ["3.1+"]
    steps:
      - id: book
        title: Book a long flight with even pacing
        task: create_media_buy
        doc_ref: /media-buy/task-reference/create_media_buy
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          end_time: "2099-03-31T00:00:00Z"
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: 60000, pacing: even}]
        context_outputs: [{name: order, path: ""}]
        validations: &served [{check: status_code}]

  - id: changes
    optional: true
    skip_if: "!context.order.available_actions || !context.order.packages[0].package_id"
    steps:
      - &change
        id: lower_budget
        title: Lower its package's budget
        task: update_media_buy
        doc_ref: /media-buy/task-reference/update_media_buy#action-vocabulary-and-field-mapping
        sample_request:
          <<: &buy {account: *account, media_buy_id: $context.order.media_buy_id}
          packages: [{package_id: &package "$context.order.packages[0].package_id", budget: 55000}]
        validations: *served

      - <<: *change
        id: change_pacing
        title: Change its pacing
        sample_request: {<<: *buy, packages: [{package_id: *package, pacing: asap}]}

      - <<: *change
        id: shorten_flight
        title: Shorten its flight
        sample_request: {<<: *buy, end_time: "2099-01-31T00:00:00Z"}
