id: extra_canonical_creatives
title: Creatives in canonical formats
summary: An agent that takes a canonical format also insists on that format's required slots.
track: extra
introduced_in: "3.1"
required_tools: [sync_creatives, preview_creative, validate_input]
prerequisites: {test_kit: test_kits/extra.yaml}
context:
  image: &image
    format_kind: image
    assets:
      image_main: {asset_type: image, url: "https://acmeoutdoor.example/summit.png", width: 300, height: 250}
  no_image:
    format_kind: image
    assets: {landing_page_url: &landing {asset_type: url, url: "https://acmeoutdoor.example/", url_type: clickthrough}}
  native:
    title: {asset_type: text, content: Summit sale}
    advertiser_name: {asset_type: text, content: Acme Outdoor}
    landing_page_url: *landing
phases:
  # An agent need not take any one canonical format.
  - id: good_manifests
    optional: true
    steps:
      - &sync
        id: sync
        title: Sync an image
        task: sync_creatives
        doc_ref: &page /creative/canonical-formats
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          creatives: [{<<: *image, creative_id: extra-$generate:uuid_v4, name: Summit}]
        context_outputs: [{name: synced, path: ""}]
        validations: &accepted
          - {check: field_value, path: "creatives[0].action", allowed_values: [created, updated, unchanged]}

      - id: preview
        title: Preview it
        task: preview_creative
        doc_ref: *page
        sample_request: {request_type: single, creative_manifest: *image}
        context_outputs: [{name: previewed, path: ""}]
        validations: [{check: status_code}]

      - id: validate
        title: Validate it
        task: validate_input
        doc_ref: *page
        sample_request: {manifest: *image, targets: &targets [{kind: canonical, id: image}]}
        context_outputs: [{name: validated, path: ""}]
        validations: [{check: field_value, path: "results[0].result_kind", value: validated_pass}]

  - id: bad_syncs
    skip_if: "!context.synced"
    steps:
      - &bad
        id: sync_missing_slot
        title: An image creative with no image is refused
        task: sync_creatives
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Spoilt, $fields: $context.no_image}]
        validations: [{check: refused_or_item_failed, path: "creatives[0]"}]

      - <<: *bad
        id: sync_without_catalog
        title: A sponsored placement with no catalog is refused
        sample_request:
          account: *account
          creatives:
            - {creative_id: extra-$generate:uuid_v4, name: Spoilt, format_kind: sponsored_placement, assets: $context.no_image.assets}

  - id: bad_preview
    skip_if: "!context.previewed"
    steps:
      - <<: *bad
        id: preview_missing_slot
        title: An image manifest with no image gets no preview
        task: preview_creative
        sample_request: {request_type: single, creative_manifest: $context.no_image}
        validations: [{check: refused_or_item_failed}]

  - id: bad_validation
    skip_if: "!context.validated"
    steps:
      - <<: *bad
        id: validate_missing_slot
        title: An image manifest with no image fails validation
        task: validate_input
        sample_request: {manifest: $context.no_image, targets: *targets}
        validations: [{check: refused_or_item_failed, path: "results[0]"}]

  - id: tracker
    optional: true
    steps:
      - <<: *sync
        id: known_event
        title: Sync a native ad that tracks impressions
        sample_request:
          account: *account
          creatives:
            - &native
              creative_id: extra-$generate:uuid_v4
              name: Summit story
              format_kind: native_in_feed
              assets:
                $fields: $context.native
                impression_tracker: &tracker {asset_type: pixel_tracker, event: impression, url: "https://acmeoutdoor.example/i"}
        context_outputs: [{name: tracked, path: ""}]

  - id: custom_tracker
    skip_if: "!context.tracked"
    steps:
      - <<: *sync
        id: custom_event
        title: A tracker for an event that the agent does not know is taken too
        doc_ref: /creative/asset-types#pixel-tracker-asset
        sample_request:
          account: *account
          creatives:
            - <<: *native
              assets:
                $fields: $context.native
                impression_tracker: {<<: *tracker, event: custom, custom_event_name: no_such_event}
        context_outputs: []

  # The agent may want proof of a grant.
  - id: rights
    optional: true
    releases: ["3.2+"]
    skip_if: "!context.synced"
    steps:
      - <<: *sync
        id: with_rights
        title: Sync an image that is used under rights
        requires_tool: list_creatives
        sample_request:
          account: *account
          creatives:
            - <<: *image
              creative_id: &licensed extra-$generate:uuid_v4#licensed
              name: Licensed
              rights: [{rights_id: summit_photo, rights_agent: {url: "https://rights.example/mcp", id: rights}, uses: [commercial]}]
        context_outputs: [{name: licensed, path: ""}]

  - id: rights_read_back
    skip_if: "!context.licensed"
    steps:
      - id: rights_are_listed
        title: It is listed with its rights
        task: list_creatives
        doc_ref: /creative/task-reference/sync_creatives
        sample_request: {account: *account, filters: {creative_ids: [*licensed]}}
        validations: [{check: field_contains, path: "creatives[*].rights[*].rights_id", value: summit_photo}]
