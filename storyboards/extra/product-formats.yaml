id: extra_product_formats
title: The formats that products name
summary: A product's placement names a template format only with its size or length.
track: extra
required_tools: [get_products]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # The rules look in the list of formats for those that these products name.
  - id: offer
    optional: true
    releases: ["3.0", "3.1"]
    steps:
      - id: offer
        title: Ask what any buyer is offered
        task: get_products
        doc_ref: /media-buy/specification
        sample_request: {brand: {domain: acmeoutdoor.example}}
        validations: [{check: status_code}]

  - id: formats
    optional: true
    releases: ["3.0", "3.1"]
    steps:
      - id: formats
        title: Look for a template format
        task: list_creative_formats
        doc_ref: &page /creative/template-format-ids#placement-constraints
        sample_request: {}
        context_outputs:
          - {name: template, path: "formats[*]", where: [{path: /accepts_parameters/0, operator: present}]}
        validations: [{check: status_code}]

  - id: products
    skip_if: "!context.template"
    steps:
      - id: templates
        title: Products and their placements fill in each template's parameters
        task: get_products
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {account: {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}}
        validations:
          - check: templates_are_filled
            path: "products[*].format_ids[*]"
            severity: advisory
            permanent_advisory: {reason: The page says MUST only of placements.}
          - {check: templates_are_filled, path: "products[*].placements[*].format_ids[*]"}
