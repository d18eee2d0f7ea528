id: extra_brand_identity
title: Reading a brand's identity
summary: The core of an identity is always there, whichever sections are asked for and by whom.
track: extra
required_tools: [get_brand_identity]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {brand_id: acme_outdoor}
phases:
  - id: finding
    optional: true
    steps:
      - id: find_brand
        title: Look for a brand that has rights on offer
        task: get_rights
        doc_ref: /brand-protocol/tasks/get_rights
        sample_request: {query: Anything for an outdoor equipment campaign, uses: [likeness]}
        context_outputs: [{name: offer, path: "rights[*]", where: [{path: /brand_id, operator: present}]}]
        validations: &served [{check: status_code}]

      - id: search
        title: Search its brands
        task: search_brands
        doc_ref: /brand-protocol/tasks/search_brands
        sample_request: {query: Any brand}
        context_outputs: [{name: found, path: "brands[*]", where: [{path: /brand_id, operator: present}]}]
        validations: *served

      - id: read
        title: Read a brand that the agent knows
        task: get_brand_identity
        doc_ref: &page /brand-protocol/tasks/get_brand_identity
        sample_request: &whole {brand_id: $context.brand_id}
        if_declined: [{brand_id: $context.found.brand_id}, {brand_id: $context.offer.brand_id}, {brand_id: nova_motors}]
        context_outputs: [{name: known, path: brand_id}]
        validations: *served

  - id: reading
    skip_if: "!context.known"
    steps:
      - id: read_one_section
        title: The core comes with any one section
        task: get_brand_identity
        doc_ref: *page
        sample_request: {<<: *whole, fields: [logos]}
        validations: &core
          - {check: field_present, path: brand_id}
          - {check: field_present, path: house}
          - {check: field_present, path: names}

      - id: read_anonymously
        title: The core is public
        task: get_brand_identity
        doc_ref: /brand-protocol/tasks/get_brand_identity#public-by-default
        auth: none
        severity: advisory
        sample_request: *whole
        validations: *core
