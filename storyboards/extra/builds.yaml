id: extra_builds
title: Building a creative
summary: A build gives a manifest that fits its format, and refuses one that does not.
track: extra
required_tools: [build_creative]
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

  # The agent may build only from a brief, or only from its library.
  - id: good_build
    optional: true
    skip_if: "!context.sample.valid"
    steps:
      - id: build
        title: Build from a manifest that fits its format
        task: build_creative
        doc_ref: *page
        sample_request: &build
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          target_format_id: &format $context.sample.valid.manifest.format_id
          creative_manifest: $context.sample.valid.manifest
        context_outputs: [{name: built, path: ""}]
        validations: *succeeds

  - id: result
    skip_if: "!context.built.creative_manifest"
    steps:
      - &good
        id: unknown_macro
        title: An unknown key of macro_values is ignored
        task: build_creative
        doc_ref: *page
        sample_request: {<<: *build, macro_values: {NO_SUCH_MACRO: "1"}}
        validations: *succeeds

      - <<: *good
        id: built_manifest
        title: What is built fits its format
        sample_request: *build
        validations: [{check: manifest_fits_format, path: creative_manifest}]

      - &bad
        id: wrong_asset_type
        title: A manifest with an asset of the wrong type is refused
        task: build_creative
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {<<: *build, creative_manifest: $context.sample.wrong_asset_type.manifest}
        validations: [&refused {check: refused_or_item_failed}]

      - <<: *bad
        id: unknown_format
        title: A build for a format that does not exist is refused
        sample_request: {<<: *build, target_format_id: $context.sample.unknown_format.manifest.format_id}

      - <<: *bad
        id: string_format_id
        title: A target that is an unknown string is refused
        negative_path: schema_invalid
        sample_request: {<<: *build, target_format_id: no_such_format}

  # An agent that generates may make the asset that is missing, or take another as a seed.
  - id: required_assets
    skip_if: "!context.built.creative_manifest || !context.sample.missing_asset"
    releases: ["3.0", "3.1"]
    requires_capability: &only_transforms {path: creative.supports_generation, equals: false}
    steps:
      - <<: *bad
        id: missing_asset
        title: A manifest that lacks a required asset is refused
        sample_request: {<<: *build, creative_manifest: $context.sample.missing_asset.manifest}
        validations: [*refused, {check: some_error_mentions, value: $context.sample.missing_asset.slot}]

  - id: asset_names
    skip_if: "!context.built.creative_manifest"
    releases: ["3.0", "3.1"]
    requires_capability: *only_transforms
    steps:
      - <<: *bad
        id: unknown_asset
        title: A manifest with an asset that its format lacks is refused
        sample_request: {<<: *build, creative_manifest: $context.sample.unknown_asset.manifest}

  - id: macros
    skip_if: >-
      !context.built.creative_manifest
      || context.sample.macros.manifest.format_id != context.sample.valid.manifest.format_id
    steps:
      - <<: *good
        id: macros
        title: A URL may hold the universal macros
        sample_request: {<<: *build, creative_manifest: $context.sample.macros.manifest}

  - id: several_formats
    optional: true
    skip_if: "!context.built.creative_manifest || !context.sample.second"
    steps:
      - <<: *good
        id: two_formats
        title: Build for two formats at once
        sample_request:
          account: *account
          creative_manifest: $context.sample.valid.manifest
          target_format_ids: [*format, $context.sample.second.manifest.format_id]

  - id: disclosures
    skip_if: "!context.sample.undisclosable"
    steps:
      - <<: *bad
        id: impossible_disclosure
        title: A disclosure that the format has no place for fails the build
        doc_ref: /creative/task-reference/build_creative#compliance-errors
        sample_request:
          account: *account
          message: A banner for a summer sale
          target_format_id: $context.sample.undisclosable.manifest.format_id
          creative_manifest: $context.sample.undisclosable.manifest
