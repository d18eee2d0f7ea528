id: extra_rights
title: Rights from search to renewal
summary: An offer is acquired, extended and paused, and what the spec rules out is refused.
track: extra
required_tools: [get_rights]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: search
    optional: true
    steps:
      - id: find
        title: Find an offer
        task: get_rights
        doc_ref: &search_page /brand-protocol/tasks/get_rights
        sample_request: &search
          query: Anything for an outdoor equipment campaign
          uses: [likeness, voice, name, endorsement, sync, background_music, commercial, ai_generated_image]
        context_outputs:
          - {name: offer, path: "rights[0]"}
          - {name: option, path: "rights[0].pricing_options[0]"}
        validations: &served [{check: status_code}]

      - id: find_by_brand
        title: Search within its brand
        task: get_rights
        doc_ref: *search_page
        sample_request: {<<: *search, brand_id: $context.offer.brand_id}
        validations: *served

  - id: grant
    optional: true
    skip_if: "!context.option"
    steps:
      - id: acquire
        title: Acquire the offer
        task: acquire_rights
        doc_ref: &page /brand-protocol/tasks/acquire_rights
        sample_request: &order
          account: &account {brand: &brand {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          rights_id: $context.offer.rights_id
          pricing_option_id: $context.option.pricing_option_id
          buyer: *brand
          campaign: &campaign
            description: Display advertising for hiking boots
            uses: $context.option.uses
            estimated_impressions: 1000
            end_date: "2098-06-30"
          revocation_webhook:
            url: https://pinnacle-agency.example/revocations
            authentication: {schemes: [Bearer], credentials: $generate:uuid_v4}
        context_outputs: [{name: grant, path: ""}]
        validations: *served

  - id: refusals
    skip_if: "!context.grant.rights_id"
    steps:
      - id: acquire_elapsed
        title: Rights for a campaign that has ended are refused
        task: acquire_rights
        doc_ref: /brand-protocol/tasks/acquire_rights#expired-campaign-window
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {<<: *order, campaign: {<<: *campaign, end_date: "2020-06-30"}}
        validations:
          - {check: error_code, value: INVALID_REQUEST}
          - {check: error_field, value: campaign.end_date}

      - id: acquire_unknown_pricing
        title: Rights are not granted on a pricing option that was never offered
        task: acquire_rights
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {<<: *order, pricing_option_id: no-such-option}
        validations:
          - {check: refused_or_excludes, path: rights_status, value: acquired}
          - {check: refused_or_excludes, path: status, value: acquired}  # as 3.0 calls it

  - id: changes
    optional: true
    skip_if: "!context.grant.terms"
    steps:
      - id: extend
        title: Extend the grant, and set a cap
        task: update_rights
        doc_ref: &update_page /brand-protocol/tasks/update_rights
        sample_request:
          <<: &grant {account: *account, rights_id: $context.grant.rights_id}
          end_date: "2098-12-31"
          impression_cap: 5000000
        context_outputs: [{name: extended, path: terms.end_date}]
        validations: *served

      - id: pause
        title: Pause it
        task: update_rights
        doc_ref: *update_page
        sample_request: {<<: *grant, paused: true}
        validations: *served

      - id: resume
        title: Resume it
        task: update_rights
        doc_ref: *update_page
        sample_request: {<<: *grant, paused: false}
        validations: *served

  - id: shortening
    skip_if: "context.extended != '2098-12-31'"
    steps:
      - id: shorten
        title: An end date before the current one is refused
        task: update_rights
        doc_ref: *update_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {<<: *grant, end_date: "2098-03-31"}
        validations: [{check: error_code}]
