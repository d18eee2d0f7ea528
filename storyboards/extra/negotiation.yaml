id: extra_negotiation
title: Negotiating a proposal in AdCP 3.2
summary: A draft is revised within its constraints, held once, and accepted only on its own terms.
track: extra
introduced_in: "3.2"
required_tools: [request_proposals]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: asking
    optional: true
    steps:
      - id: request
        title: Ask for proposals
        task: request_proposals
        doc_ref: &page /media-buy/task-reference/request_proposals
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          brief: &brief Video and display for an outdoor equipment brand, with a budget of 50,000.
        context_outputs: [{name: proposed, path: ""}]
        validations: &served [{check: status_code}]

      - id: capabilities
        title: Read what the seller declares
        task: get_adcp_capabilities
        doc_ref: /protocol/get_adcp_capabilities
        sample_request: {}
        context_outputs:
          - {name: declared, path: ""}
        validations: *served

  - id: outcomes
    skip_if: "!context.proposed || !context.declared || context.declared.media_buy.outcome_target"
    steps:
      - id: undeclared_outcome_target
        title: An outcome target that the seller does not declare is refused
        task: request_proposals
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          brief: *brief
          criteria: {outcome_target: {goal: {kind: metric, metric: clicks}, volume: 1000}}
        validations: &unsupported [{check: error_code, value: UNSUPPORTED_FEATURE}]

  - id: undeclared_dimensions
    skip_if: &no_draft "!context.proposed.proposals[0].proposal_id"
    requires_capability: {path: media_buy.proposal_refinement.supported_dimensions, not_contains: alternatives}
    steps:
      - id: undeclared_alternatives
        title: Alternatives that the seller rules out are refused
        task: refine_proposals
        doc_ref: &refine_page /media-buy/task-reference/refine_proposals
        expect_error: true
        negative_path: payload_well_formed
        sample_request: &alternatives
          refinements: [{proposal_id: "$context.proposed.proposals[0].proposal_id", action: revise, alternatives: {count: 2}}]
        validations: *unsupported

  - id: repetition
    skip_if: *no_draft
    steps:
      - id: decline_twice
        title: Declining one proposal twice in a request is refused
        task: decline_proposals
        doc_ref: /media-buy/task-reference/decline_proposals
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          declines:
            - {proposal_id: no-such-proposal, reason: price}
            - {proposal_id: no-such-proposal, reason: timing}
        validations: [{check: error_code}]

  # A seller may decline these. The rules judge each answer.
  - id: revising
    optional: true
    skip_if: *no_draft
    steps:
      - id: revise
        title: Ask for a total that few plans fit
        task: refine_proposals
        doc_ref: *refine_page
        sample_request:
          refinements:
            - proposal_id: "$context.proposed.proposals[0].proposal_id"
              action: revise
              constraints: {total_budget: {max: 1, currency: USD}}
        validations: *served

      - id: alternatives
        title: Ask for two alternatives
        task: refine_proposals
        doc_ref: *refine_page
        sample_request: *alternatives
        validations: *served

      - id: finalize
        title: Finalize the first draft
        task: refine_proposals
        doc_ref: *refine_page
        sample_request: &finalize
          refinements: [{proposal_id: "$context.proposed.proposals[0].proposal_id", action: finalize}]
        context_outputs: [{name: held, path: results}]
        validations: *served

  - id: holding
    skip_if: &no_hold "context.held[0].outcome != 'finalized'"
    steps:
      - id: finalize_again
        title: A draft that is held cannot be finalized again
        task: refine_proposals
        doc_ref: *refine_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: *finalize
        validations: [{check: error_code, value: INVALID_STATE}]

      - id: wrong_digest
        title: Accepting with the digest of other terms is refused
        task: accept_proposal
        doc_ref: /media-buy/task-reference/accept_proposal
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          proposal_id: $context.held[0].proposal.proposal_id
          proposal_terms_digest: sha256:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
        validations: [{check: error_code}]

  - id: releasing
    optional: true
    skip_if: *no_hold
    steps:
      - id: decline
        title: Decline it, which gives up the hold
        task: decline_proposals
        doc_ref: /media-buy/task-reference/decline_proposals
        sample_request:
          declines: [{proposal_id: "$context.held[0].proposal.proposal_id", reason: other, detail: A test}]
        validations: *served
