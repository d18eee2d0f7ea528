id: extra_library
title: Creatives that break their format
summary: Once a creative that fits one of the agent's formats is in the library, it is spoilt in each way in turn.
track: extra
required_tools: [sync_creatives, list_creatives]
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

  # The agent may turn the creative down for its own reasons, such as media that it cannot fetch.
  - id: good_creative
    optional: true
    skip_if: "!context.sample.valid"
    steps:
      - id: sync
        title: Sync a creative that fits its format
        task: sync_creatives
        doc_ref: *page
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          creatives:
            - &good {creative_id: &id extra-$generate:uuid_v4#good, name: Summit, $fields: $context.sample.valid.manifest}
        context_outputs: [{name: synced, path: "creatives[0].creative_id"}]
        validations: &accepted
          - {check: field_value, path: "creatives[0].action", allowed_values: [created, updated, unchanged]}

  - id: bad_creatives
    skip_if: "!context.synced"
    steps:
      - &bad
        id: wrong_asset_type
        title: A creative with an asset of the wrong type is refused
        task: sync_creatives
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Spoilt, $fields: $context.sample.wrong_asset_type.manifest}]
        validations: [&refused {check: refused_or_item_failed, path: "creatives[0]"}]

      - <<: *bad
        id: unknown_format
        title: A creative of a format that does not exist is refused
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Spoilt, $fields: $context.sample.unknown_format.manifest}]

      - <<: *bad
        id: string_format_id
        title: A format id that is an unknown string is refused
        negative_path: schema_invalid
        sample_request:
          account: *account
          creatives: [{<<: *good, creative_id: extra-$generate:uuid_v4, format_id: no_such_format}]

  - id: required_assets
    skip_if: "!context.synced || !context.sample.missing_asset"
    steps:
      - &missing
        <<: *bad
        id: missing_asset
        title: A creative that lacks a required asset is refused
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Spoilt, $fields: $context.sample.missing_asset.manifest}]

  - id: naming_what_is_missing
    skip_if: "!context.synced || !context.sample.missing_asset"
    releases: ["3.0", "3.1"]
    requires_capability: {path: supported_protocols, contains: creative}
    steps:
      - <<: *missing
        id: missing_asset_is_named
        title: The error names the asset that is missing
        validations: [{check: some_error_mentions, value: $context.sample.missing_asset.slot}]

  - id: asset_names
    skip_if: "!context.synced"
    releases: ["3.0", "3.1"]
    requires_capability: {path: supported_protocols, not_contains: media_buy}
    steps:
      - &unknown_asset
        <<: *bad
        id: unknown_asset
        title: A creative with an asset that its format lacks is refused
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Spoilt, $fields: $context.sample.unknown_asset.manifest}]

  # The official suite has a seller accept assets that it names without reading the format.
  - id: asset_names_at_a_seller
    skip_if: "!context.synced"
    releases: ["3.0", "3.1"]
    requires_capability: {path: supported_protocols, contains: media_buy}
    steps:
      - <<: *unknown_asset
        id: unknown_asset_at_a_seller
        validations: [{<<: *refused, severity: advisory}]

  - id: size
    skip_if: "!context.synced || !context.sample.wrong_size"
    steps:
      - <<: *bad
        id: wrong_size
        title: An image outside its slot's size is refused
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Spoilt, $fields: $context.sample.wrong_size.manifest}]

  - id: duration
    skip_if: "!context.synced || !context.sample.wrong_duration"
    steps:
      - <<: *bad
        id: wrong_duration
        title: Media outside its slot's length is refused
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Spoilt, $fields: $context.sample.wrong_duration.manifest}]

  - id: text_length
    skip_if: "!context.synced || !context.sample.long_text"
    steps:
      - <<: *bad
        id: long_text
        title: Text that is too long for its slot is refused
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Spoilt, $fields: $context.sample.long_text.manifest}]

  - id: text_values
    skip_if: "!context.synced || !context.sample.value_not_allowed"
    releases: ["3.1+"]
    steps:
      - <<: *bad
        id: value_not_allowed
        title: Text that is not among its slot's allowed values is refused
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Spoilt, $fields: $context.sample.value_not_allowed.manifest}]
        validations:
          - *refused
          - {check: some_error_has, path: code, value: CREATIVE_VALUE_NOT_ALLOWED}
          - {check: some_error_mentions, path: field, value: $context.sample.value_not_allowed.slot}
          - check: some_error_has
            path: details.allowed_values
            value: $context.sample.value_not_allowed.limits.allowed_values

  - id: text_templates
    skip_if: "!context.synced || !context.sample.template_text"
    releases: ["3.1+"]
    steps:
      - <<: *bad
        id: template_text
        title: Text that is yet to be filled in is not held to the allowed values
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Dynamic, $fields: $context.sample.template_text.manifest}]
        validations: [{check: reply_omits, value: CREATIVE_VALUE_NOT_ALLOWED}]

  # The agent may refuse the placement that is referred to, but has no cause to name the other.
  - id: placements
    skip_if: "!context.synced"
    releases: ["3.1+"]
    steps:
      - <<: *bad
        id: ignored_placement_ids
        title: placement_ids is ignored beside placement_refs
        sample_request:
          account: *account
          creatives:
            - <<: *good
              creative_id: extra-$generate:uuid_v4
              placement_refs: [{publisher_domain: summit-news.example, placement_id: front_page}]
              placement_ids: [no_such_placement]
        validations: [{check: reply_omits, value: no_such_placement}]

  - id: macros
    skip_if: "!context.synced || !context.sample.macros"
    steps:
      - id: macros
        title: A URL may hold the universal macros
        task: sync_creatives
        doc_ref: *page
        sample_request:
          account: *account
          creatives: [{creative_id: extra-$generate:uuid_v4, name: Tracked, $fields: $context.sample.macros.manifest}]
        validations: *accepted

  - id: rehearsal
    optional: true
    skip_if: "!context.synced"
    steps:
      - id: dry_run
        title: Rehearse the sync of another creative
        task: sync_creatives
        doc_ref: *page
        sample_request:
          account: *account
          creatives: [{<<: *good, creative_id: &rehearsed extra-$generate:uuid_v4#rehearsed}]
          dry_run: true
        validations: *succeeds

      - id: after_dry_run
        title: The rehearsed creative is not in the library
        task: list_creatives
        doc_ref: *page
        severity: advisory
        negative_path: payload_well_formed
        sample_request: {account: *account, filters: {creative_ids: [*rehearsed]}}
        validations: [{check: refused_or_excludes, path: "creatives[*].creative_id", value: *rehearsed}]

  # The rules judge these replies.
  - id: reading
    optional: true
    steps:
      - <<: &read {task: list_creatives, doc_ref: *page, validations: *succeeds}
        id: with_extras
        title: List the library with one record of webhook activity
        sample_request: {account: *account, include_webhook_activity: true, webhook_activity_limit: 1}
        context_outputs:
          - {name: listed, path: ""}
          - {name: approved, path: "creatives[*]", where: [{path: /status, operator: equals, value: approved}]}

      - <<: *read
        id: filter_extension
        title: List it with markup in a filter's extension
        sample_request: {account: *account, filters: {ext: {adcp_grade: {note: "<script>note(1)</script>"}}}}

  - id: newer_filter
    skip_if: "!context.listed"
    releases: ["3.2+"]
    steps:
      - <<: *read
        id: by_asset_type
        title: A filter by asset type is applied or ignored, but not refused
        sample_request: {account: *account, filters: {asset_types: [image]}}

  - id: prices
    optional: true
    requires_capability: {path: supported_protocols, contains: creative}
    steps:
      - <<: *read
        id: with_pricing
        title: List it with prices
        sample_request: {account: *account, include_pricing: true}

  - id: using
    optional: true
    skip_if: "!context.synced"
    steps:
      - <<: *read
        id: read_back
        title: List the creative by its id
        sample_request: {account: *account, filters: {creative_ids: [*id]}}

      - <<: *read
        id: delivery
        title: Ask how it has been delivered
        task: get_creative_delivery
        sample_request: {account: *account, creative_ids: [*id]}

  - id: building
    skip_if: "!context.synced || !context.listed"
    requires_capability: &is_creative_agent {path: supported_protocols, contains: creative}
    steps:
      - &from_library
        id: build_from_library
        title: A build finds the creative in the library
        task: build_creative
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {account: *account, creative_id: *id, target_format_id: $context.sample.valid.manifest.format_id}
        validations: [{check: not_refused_with, allowed_values: [CREATIVE_NOT_FOUND, NOT_FOUND]}]

  # An ad server's library may be filled only through its own screens.
  - id: own_creative
    optional: true
    skip_if: context.synced || !context.approved
    steps:
      - <<: *read
        id: own_delivery
        title: Ask how a listed creative has been delivered
        task: get_creative_delivery
        sample_request: {account: *account, creative_ids: [$context.approved.creative_id]}

  - id: building_own
    skip_if: context.synced || !context.approved || !context.sample.valid
    requires_capability: *is_creative_agent
    steps:
      - <<: *from_library
        id: build_listed
        title: A build finds a creative that the library lists
        sample_request:
          account: *account
          creative_id: $context.approved.creative_id
          target_format_id: $context.sample.valid.manifest.format_id
