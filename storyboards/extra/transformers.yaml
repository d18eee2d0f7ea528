id: extra_transformers
title: Transformers
summary: Options and prices are listed on request, and a build's config and target are held to its transformer.
track: extra
introduced_in: "3.1"
required_tools: [list_transformers]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # The agent may know no such account.
  - id: listing
    optional: true
    steps:
      - &list
        id: list
        title: List the transformers
        task: list_transformers
        doc_ref: &page /creative/specification#list_transformers
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs: [{name: sample, path: transformers, derive: transformer_samples}]
        validations: &succeeds [{check: status_code}]

  - id: prices
    optional: true
    skip_if: "!context.sample"
    steps:
      - <<: *list
        id: with_pricing
        title: List them with prices
        sample_request: {account: *account, include_pricing: true}

  - id: options
    skip_if: "!context.sample.expandable"
    steps:
      - <<: *list
        id: expand
        title: They can be listed with their options
        sample_request: {account: *account, expand_params: $context.sample.expandable}

  # The transformer may need other input than a message.
  - id: good_build
    optional: true
    skip_if: "!context.sample.valid"
    steps:
      - id: build
        title: Build with a transformer
        task: build_creative
        doc_ref: &build_page /creative/buyer-attached-inputs
        sample_request: &build {account: *account, message: Boots for the high trails, $fields: $context.sample.valid.fields}
        context_outputs: [{name: built, path: ""}]
        validations: *succeeds

  - id: bad_key
    skip_if: "!context.built"
    steps:
      - &bad
        id: unknown_key
        title: A key of config that is no parameter is refused
        task: build_creative
        doc_ref: *build_page
        negative_path: payload_well_formed
        sample_request: {<<: *build, $fields: $context.sample.unknown_key.fields}
        validations:
          - &refused {check: refused_or_item_failed}
          - {check: some_error_mentions, path: field, value: $context.sample.unknown_key.key}

  - id: bad_number
    skip_if: "!context.built || !context.sample.out_of_range"
    steps:
      - <<: *bad
        id: out_of_range
        title: A value outside its parameter's range is refused
        sample_request: {<<: *build, $fields: $context.sample.out_of_range.fields}
        validations: [*refused, {check: some_error_mentions, path: field, value: $context.sample.out_of_range.key}]

  - id: bad_choice
    skip_if: "!context.built || !context.sample.unlisted_value"
    steps:
      - <<: *bad
        id: unlisted_value
        title: A value that its parameter does not offer is refused
        sample_request: {<<: *build, $fields: $context.sample.unlisted_value.fields}
        validations: [*refused, {check: some_error_mentions, path: field, value: $context.sample.unlisted_value.key}]

  - id: bad_target
    skip_if: "!context.built"
    steps:
      - <<: *bad
        id: foreign_target
        title: A target that the transformer does not make is refused
        sample_request: {<<: *build, $fields: $context.sample.foreign_target.fields}
        validations: [*refused]

  # A build may have a cost only when a transformer makes it.
  - id: spending
    skip_if: "!context.built.currency"
    requires_capability: {path: creative.supports_spend_controls, equals: true}
    steps:
      - <<: *bad
        id: cap_in_other_currency
        title: A spending cap in another currency is refused
        sample_request: {<<: *build, max_spend: {amount: 100000, currency: XTS}}
        validations:
          - *refused
          - {check: some_error_has, path: code, value: INVALID_REQUEST}
          - {check: some_error_has, path: field, value: max_spend.currency}
