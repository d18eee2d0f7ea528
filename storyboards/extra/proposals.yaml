id: extra_proposals
title: A seller's own proposals
summary: A draft cannot be bought, and is finalized alone and whole or not at all.
track: extra
required_tools: [get_products]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: discovery
    optional: true
    steps:
      - id: ask
        title: Ask for a plan
        task: get_products
        doc_ref: /media-buy/task-reference/get_products
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          buying_mode: brief
          brief: Propose a plan of video and display for an outdoor equipment brand, with a budget of 50,000.
        context_outputs:
          - {name: found, path: ""}
          - {name: draft, path: "proposals[*]", where: [{path: /proposal_status, operator: equals, value: draft}]}
        validations: &served [{check: status_code}]

  - id: ordering
    releases: ["3.1+"]
    skip_if: "!context.draft || !context.found.products[0].pricing_options[0].currency"
    steps:
      - id: buy_draft
        title: An order on a draft is refused
        task: create_media_buy
        doc_ref: /media-buy/task-reference/create_media_buy
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          proposal_id: $context.draft.proposal_id
          total_budget: {amount: 50000, currency: "$context.found.products[0].pricing_options[0].currency"}
        validations:
          - check: error_code  # the others are faults that a seller may notice first
            allowed_values:
              [PROPOSAL_NOT_COMMITTED, BUDGET_TOO_LOW, BUDGET_EXCEEDED, ACCOUNT_NOT_FOUND, ACCOUNT_SETUP_REQUIRED]

  - id: refining
    optional: true
    skip_if: "!context.found.proposals[0].proposal_id"
    requires_capability: {path: media_buy.buying_modes, contains: refine}
    steps:
      - id: omit
        title: Ask for a proposal to be left out
        task: get_products
        doc_ref: &page /media-buy/product-discovery/refinement
        sample_request:
          account: *account
          buying_mode: refine
          refine: [{scope: proposal, proposal_id: "$context.found.proposals[0].proposal_id", action: omit}]
        context_outputs: [{name: refined, path: ""}]
        validations: *served

  - id: finalizing
    releases: ["3.1+"]
    skip_if: "!context.draft || !context.refined"
    steps:
      - id: mixed_finalize
        title: Finalizing beside another ask is refused
        task: get_products
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          buying_mode: refine
          refine:
            - &finalize {scope: proposal, proposal_id: $context.draft.proposal_id, action: finalize}
            - {scope: request, ask: More video}
        validations: [{check: error_code, value: INVALID_REQUEST}]

      - id: finalize_with_unknown
        title: Finalizing is refused whole if one proposal does not exist
        task: get_products
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          buying_mode: refine
          refine: [*finalize, {scope: proposal, proposal_id: no-such-proposal, action: finalize}]
        validations: [{check: error_code}]
