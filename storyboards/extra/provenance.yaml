id: extra_provenance
title: Provenance that a seller demands
summary: What all of a seller's products demand of provenance is left out, one part at a time.
track: extra
introduced_in: "3.1"
required_tools: [get_products]
prerequisites: {test_kit: test_kits/extra.yaml}
context:
  source: &source {digital_source_type: digital_creation}
  disclosure: &disclosure {disclosure: {required: false}}
  embedded: &embedded {embedded_provenance: [&mark {method: provenance_markers, provider: Acme Outdoor}]}
phases:
  - id: products
    optional: true
    steps:
      - id: products
        title: Read the products' creative policies
        task: get_products
        requires_tool: sync_creatives
        doc_ref: &page /creative/provenance#creative-policy-enforcement
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
        context_outputs: [{name: demands, path: products, derive: provenance_demands}]
        validations: &succeeds [{check: status_code}]

  - id: formats
    optional: true
    skip_if: "!context.demands.provenance && !context.demands.listed_verifier"
    steps:
      - id: formats
        title: Read their formats
        task: list_creative_formats
        doc_ref: *page
        sample_request: {format_ids: $context.demands.format_ids}
        context_outputs: [{name: sample, path: formats, derive: format_samples}]
        validations: *succeeds

  - id: good_creative
    optional: true
    skip_if: "!context.sample.valid"
    steps:
      - id: complete
        title: Sync a creative with every part of provenance
        task: sync_creatives
        doc_ref: *page
        sample_request:
          account: *account
          creatives:
            - <<: &creative {creative_id: extra-$generate:uuid_v4, name: Summit, $fields: $context.sample.valid.manifest}
              provenance: {<<: [*source, *disclosure, *embedded]}
        context_outputs: [{name: synced, path: ""}]
        validations:
          - {check: field_value, path: "creatives[0].action", allowed_values: [created, updated, unchanged]}

  - id: provenance
    skip_if: "!context.synced || !context.demands.provenance"
    steps:
      - &bad
        id: no_provenance
        title: A creative with no provenance is refused
        task: sync_creatives
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {account: *account, creatives: [*creative]}
        validations:
          - &refused {check: refused_or_item_failed, path: "creatives[0]"}
          - {check: some_error_has, path: code, value: PROVENANCE_REQUIRED}

  - id: source_type
    skip_if: "!context.synced || !context.demands.digital_source_type"
    steps:
      - <<: *bad
        id: no_source_type
        title: Provenance with no source type is refused
        sample_request: {account: *account, creatives: [{<<: *creative, provenance: {<<: [*disclosure, *embedded]}}]}
        validations: [*refused, {check: some_error_has, path: code, value: PROVENANCE_DIGITAL_SOURCE_TYPE_MISSING}]

  - id: disclosure
    skip_if: "!context.synced || !context.demands.disclosure_metadata"
    steps:
      - <<: *bad
        id: no_disclosure
        title: Provenance with no disclosure is refused
        sample_request: {account: *account, creatives: [{<<: *creative, provenance: {<<: [*source, *embedded]}}]}
        validations: [*refused, {check: some_error_has, path: code, value: PROVENANCE_DISCLOSURE_MISSING}]

  - id: embedding
    skip_if: "!context.synced || !context.demands.embedded_provenance"
    steps:
      - <<: *bad
        id: no_embedded
        title: Provenance that is not embedded is refused
        sample_request: {account: *account, creatives: [{<<: *creative, provenance: {<<: [*source, *disclosure]}}]}
        validations: [*refused, {check: some_error_has, path: code, value: PROVENANCE_EMBEDDED_MISSING}]

  - id: verifier
    skip_if: "!context.synced || !context.demands.listed_verifier"
    steps:
      - <<: *bad
        id: unlisted_verifier
        title: A verifier that the seller does not list is refused
        sample_request:
          account: *account
          creatives:
            - <<: *creative
              provenance:
                <<: [*source, *disclosure]
                embedded_provenance: [{<<: *mark, verify_agent: {agent_url: "https://no-such-verifier.example"}}]
        validations: [*refused, {check: some_error_has, path: code, value: PROVENANCE_VERIFIER_NOT_ACCEPTED}]
