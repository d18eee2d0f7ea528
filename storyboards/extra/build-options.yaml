id: extra_build_options
title: The options of a build
summary: Advisory input does not stop a build, and limits on cost, formats and evaluators are kept.
track: extra
introduced_in: "3.1"
required_tools: [build_creative]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: formats
    optional: true
    steps:
      - id: formats
        title: List the formats
        task: list_creative_formats
        doc_ref: &page /creative/task-reference/build_creative
        sample_request: {}
        context_outputs: [{name: sample, path: formats, derive: format_samples}]
        validations: &succeeds [{check: status_code}]

  - id: plain_build
    optional: true
    skip_if: "!context.sample.valid"
    steps:
      - id: build
        title: Build with no options
        task: build_creative
        doc_ref: *page
        sample_request: &build
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          target_format_id: &format $context.sample.valid.manifest.format_id
          creative_manifest: $context.sample.valid.manifest
        context_outputs: [{name: built, path: ""}]
        validations: *succeeds

  - id: options
    skip_if: &not_built "!context.built.creative_manifest"
    steps:
      - &good
        id: with_provenance
        title: A claim of provenance does not stop the build
        task: build_creative
        doc_ref: /creative/buyer-attached-inputs
        sample_request:
          <<: *build
          creative_manifest: {$fields: $context.sample.valid.manifest, provenance: {digital_source_type: digital_creation}}
        validations: *succeeds

      # The agent may refuse an address that it cannot reach.
      - &bad
        id: with_webhook
        title: A webhook does not make the same build a task
        task: build_creative
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {<<: *build, push_notification_config: {url: "https://pinnacle-agency.example/builds"}}
        validations: [{check: refused_or_excludes, path: status, value: submitted}]

  - id: rights
    skip_if: *not_built
    releases: ["3.1"]
    steps:
      - <<: *good
        id: with_rights
        title: Rights that the agent cannot check do not stop the build
        sample_request:
          <<: *build
          creative_manifest:
            $fields: $context.sample.valid.manifest
            rights: [{rights_id: summit_photo, rights_agent: {url: "https://rights.example/mcp", id: rights}, uses: [commercial]}]

  - id: several_formats
    optional: true
    skip_if: "!context.built.creative_manifest || !context.sample.second"
    releases: ["3.1"]
    steps:
      - <<: *good
        id: list_of_formats
        title: Build for two formats
        doc_ref: *page
        sample_request: &several
          account: *account
          creative_manifest: $context.sample.valid.manifest
          target_format_ids: [*format, $context.sample.second.manifest.format_id]
        context_outputs: [{name: several, path: creative_manifests}]

  - id: attribution
    skip_if: "!context.several"
    releases: ["3.1"]
    steps:
      - <<: *bad
        id: one_bad_format
        title: A build of several formats says which one failed
        sample_request: {<<: *several, target_format_ids: [*format, $context.sample.unknown_format.manifest.format_id]}
        validations:
          - &refused {check: refused_or_item_failed}
          - {check: some_error_has, path: field, value: "target_format_ids[1]"}
          - {check: some_error_mentions, path: details.format_id, value: no_such_format}

  - id: signals
    skip_if: *not_built
    requires_capability: {path: creative.multiplicity.supports_signal_fanout, equals: true}
    steps:
      - <<: *good
        id: with_signal
        title: A signal that the agent does not know does not stop the build
        sample_request:
          <<: *build
          signal_conditions:
            - value_type: binary
              value: true
              signal_ref: {scope: data_provider, data_provider_domain: weather.example, signal_id: rain}

  - id: variants
    optional: true
    skip_if: *not_built
    requires_capability: {path: creative.multiplicity.supports_variants, equals: true}
    steps:
      - <<: *good
        id: variants
        title: Build two variants
        doc_ref: *page
        sample_request: {<<: *build, max_variants: 2}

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

  - id: evaluating
    skip_if: *not_built
    requires_capability: {path: creative.supports_evaluator, equals: true}
    steps:
      - <<: *bad
        id: unlisted_evaluator
        title: An evaluator that the agent does not list is refused
        sample_request: {<<: *build, evaluator: {agent_url: "https://no-such-evaluator.example/mcp"}}
        validations:
          - *refused
          - {check: some_error_has, path: code, value: EVALUATOR_AGENT_NOT_ACCEPTED}
          - {check: some_error_mentions, path: field, value: agent_url}
