id: extra_previews
title: Previews
summary: A valid manifest gets a preview that can be fetched, and one that breaks its format gets none.
track: extra
required_tools: [preview_creative]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: formats
    optional: true
    steps:
      - id: formats
        title: List the formats
        task: list_creative_formats
        doc_ref: &page /creative/specification
        sample_request: {}
        context_outputs: [{name: sample, path: formats, derive: format_samples}]
        validations: &succeeds [{check: status_code}]

  # The agent may be unable to fetch the media, and need not take batches.
  - id: good_manifest
    optional: true
    skip_if: "!context.sample.valid"
    steps:
      - &good
        id: preview
        title: Preview a manifest that fits its format
        task: preview_creative
        doc_ref: *page
        sample_request: {request_type: single, creative_manifest: $context.sample.valid.manifest, quality: draft}
        context_outputs: [{name: preview, path: ""}]
        validations: *succeeds

      - <<: *good
        id: batch
        title: Preview it in a batch
        sample_request: {request_type: batch, requests: [&item {creative_manifest: $context.sample.valid.manifest}]}
        context_outputs: [{name: batch, path: ""}]

  - id: fetching
    skip_if: "!context.preview.previews[0].renders[0].preview_url"
    releases: ["3.1+"]
    steps:
      - <<: *good
        id: preview_url
        title: A preview's URL can be fetched
        context_outputs: []
        validations:
          - {check: url_is_served, path: "previews[0].renders[0].preview_url"}
          - check: url_is_served
            description: Later previews have not displaced the first
            value: $context.preview.previews[0].renders[0].preview_url

  - id: bad_manifests
    skip_if: "!context.preview"
    steps:
      - &bad
        id: wrong_asset_type
        title: A manifest with an asset of the wrong type gets no preview
        task: preview_creative
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {request_type: single, creative_manifest: $context.sample.wrong_asset_type.manifest}
        validations: [&refused {check: refused_or_item_failed}]

      - <<: *bad
        id: unknown_format
        title: A manifest of a format that does not exist gets no preview
        sample_request: {request_type: single, creative_manifest: $context.sample.unknown_format.manifest}

      - <<: *bad
        id: string_format_id
        title: A format id that is an unknown string gets no preview
        negative_path: schema_invalid
        sample_request:
          request_type: single
          creative_manifest: {$fields: $context.sample.valid.manifest, format_id: no_such_format}

  - id: required_assets
    skip_if: "!context.preview || !context.sample.missing_asset"
    steps:
      - <<: *bad
        id: missing_asset
        title: A manifest that lacks a required asset gets no preview
        sample_request: {request_type: single, creative_manifest: $context.sample.missing_asset.manifest}
        validations: [*refused, {check: some_error_mentions, value: $context.sample.missing_asset.slot}]

  - id: asset_names
    skip_if: "!context.preview"
    releases: ["3.0", "3.1"]
    steps:
      - <<: *bad
        id: unknown_asset
        title: A manifest with an asset that its format lacks gets no preview
        sample_request: {request_type: single, creative_manifest: $context.sample.unknown_asset.manifest}

  - id: bad_batch
    skip_if: "!context.batch.results[0].success"
    steps:
      - <<: *bad
        id: batch_item
        title: A bad manifest gets no preview in a batch either
        sample_request:
          request_type: batch
          requests: [*item, {creative_manifest: $context.sample.wrong_asset_type.manifest}]
        validations: [{check: refused_or_item_failed, path: "results[1]"}]

  - id: size
    skip_if: "!context.preview || !context.sample.wrong_size"
    steps:
      - <<: *bad
        id: wrong_size
        title: An image outside its slot's size gets no preview
        sample_request: {request_type: single, creative_manifest: $context.sample.wrong_size.manifest}

  - id: text_length
    skip_if: "!context.preview || !context.sample.long_text"
    steps:
      - <<: *bad
        id: long_text
        title: Text that is too long for its slot gets no preview
        sample_request: {request_type: single, creative_manifest: $context.sample.long_text.manifest}

  - id: macros
    skip_if: "!context.preview || !context.sample.macros"
    steps:
      - <<: *good
        id: macros
        title: A URL may hold the universal macros
        sample_request: {request_type: single, creative_manifest: $context.sample.macros.manifest}
        context_outputs: []
