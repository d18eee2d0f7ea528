id: smoke_products
title: Products and formats
summary: A seller describes what it sells, and the creative formats that it runs.
track: smoke
required_tools: [get_products, list_creative_formats]
prerequisites:
  test_kit: test_kits/smoke.yaml
phases:
  # A brief may match nothing, and an agent may list no formats, so these two are optional.
  - id: search
    optional: true
    steps:
      - id: find_product
        title: Look for a product
        task: get_products
        sample_request: &brief
          buying_mode: brief
          brief: Display and video advertising for a bicycle maker
          account: {brand: {domain: fernhill-cycles.example}, operator: northgate-media.example}
        context_outputs:
          - {name: found_product, path: "products[0].product_id"}

      - id: find_format
        title: Look for a format
        task: list_creative_formats
        context_outputs:
          - {name: found_format, path: "formats[0].format_id"}

  - id: products
    skip_if: "!context.found_product"
    steps:
      - id: describe_product
        title: A product has what a buyer needs to buy it
        task: get_products
        sample_request: *brief
        validations:
          - {check: field_present, path: "products[0].name"}
          - {check: field_present, path: "products[0].publisher_properties[0]"}
          - {check: field_present, path: "products[0].reporting_capabilities"}
          - {check: field_present, path: "products[0].pricing_options[0].pricing_option_id"}
          - {check: field_pattern, path: "products[0].pricing_options[0].currency", pattern: "^[A-Z]{3}$"}
          - {check: field_value, path: "products[0].delivery_type", allowed_values: [guaranteed, non_guaranteed]}

  - id: formats
    skip_if: "!context.found_format"
    steps:
      - id: describe_format
        title: A format is named by its agent and its id, and a page is no longer than asked
        task: list_creative_formats
        sample_request:
          pagination: {max_results: 1}
        validations:
          - {check: field_present, path: "formats[0].format_id.agent_url"}
          - {check: field_present, path: "formats[0].format_id.id"}
          - {check: field_present, path: "formats[0].name"}
          - {check: field_absent, path: "formats[1]"}
