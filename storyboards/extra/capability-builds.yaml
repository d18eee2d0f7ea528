id: extra_capability_builds
title: Builds and previews by capability
summary: A declared image capability is served, and one that was not declared is refused.
track: extra
introduced_in: "3.2"
required_tools: [build_creative, preview_creative]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: capabilities
    steps:
      - id: capabilities
        title: Read the supported formats
        task: get_adcp_capabilities
        doc_ref: &page /creative/specification
        sample_request: {}
        context_outputs: [{name: sample, path: creative.supported_formats, derive: capability_samples}]
        validations: &succeeds [{check: status_code}]

  - id: good_build
    optional: true
    skip_if: "!context.sample.build"
    steps:
      - id: build
        title: Build an image
        task: build_creative
        doc_ref: *page
        sample_request:
          <<: &inputs
            account: {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
            creative_manifest: $context.sample.build.manifest
          target_capability_id: $context.sample.build.id
        context_outputs: [{name: built, path: creative_manifest}]
        validations: *succeeds

  - id: bad_builds
    skip_if: "!context.built"
    steps:
      - &bad
        id: unknown_capability
        title: A build for a capability that does not exist is refused
        task: build_creative
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {<<: *inputs, target_capability_id: no_such_capability}
        validations: [&refused {check: refused_or_item_failed}]

      - <<: *bad
        id: one_bad_capability
        title: A build of several capabilities says which one failed
        sample_request: {<<: *inputs, target_capability_ids: [$context.sample.build.id, no_such_capability]}
        validations: [*refused, {check: some_error_has, path: field, value: "target_capability_ids[1]"}]

  - id: good_preview
    optional: true
    skip_if: "!context.sample.preview"
    steps:
      - id: preview
        title: Preview an image as a draft
        task: preview_creative
        doc_ref: *page
        sample_request: &preview
          request_type: single
          creative_manifest: $context.sample.preview.manifest
          target_capability_id: $context.sample.preview.id
          quality: draft
        context_outputs: [{name: previewed, path: ""}]
        validations: *succeeds

  - id: bad_preview
    skip_if: "!context.previewed"
    steps:
      - <<: *bad
        id: preview_unknown_capability
        title: A preview by a capability that does not exist is refused
        task: preview_creative
        sample_request: {<<: *preview, target_capability_id: no_such_capability}
