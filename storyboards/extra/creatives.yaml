id: extra_creatives
title: Formats and the creative library
summary: Formats filter and page, and a synced creative is safe to retry and can be listed.
track: extra
required_tools: [list_creative_formats, sync_creatives]
prerequisites: {test_kit: test_kits/extra.yaml}
context:
  # For an agent that lists no formats of its own.
  format: &standard {agent_url: "https://creative.adcontextprotocol.org", id: display_300x250_image}
phases:
  - id: formats
    optional: true
    steps:
      - id: first_page
        title: Ask for one format
        task: list_creative_formats
        doc_ref: &formats_page /creative/task-reference/list_creative_formats
        sample_request: {pagination: {max_results: 1}}
        context_outputs: [{name: page, path: ""}, {name: format, path: "formats[0].format_id"}]
        validations: [{check: status_code}]

  - id: unpaged_formats
    optional: true
    skip_if: context.page
    steps:
      - id: all_formats
        title: Ask for formats with no paging
        task: list_creative_formats
        doc_ref: *formats_page
        sample_request: {}
        context_outputs: [{name: page, path: ""}, {name: format, path: "formats[0].format_id"}]
        validations: [{check: status_code}]

  - id: format_filter
    skip_if: "!context.page"
    steps:
      - id: by_id
        title: A listed format can be asked for by its id
        task: list_creative_formats
        doc_ref: *formats_page
        sample_request: {format_ids: [$context.format]}
        validations: [{check: field_contains, path: "formats[*].format_id.id", value: $context.format.id}]

  - id: format_search
    optional: true
    steps:
      - id: by_name
        title: Formats can be searched by name
        task: list_creative_formats
        doc_ref: *formats_page
        sample_request: {name_search: no such format}
        validations: [{check: status_code}]

  - id: format_lookup
    skip_if: "!context.page"
    steps:
      - id: unknown_id
        title: A format that does not exist is not made up
        task: list_creative_formats
        doc_ref: *formats_page
        negative_path: payload_well_formed
        sample_request: {format_ids: [{$fields: $context.format, id: no_such_format}]}
        validations: [{check: refused_or_excludes, path: "formats[*].format_id.id", value: no_such_format}]

  - id: string_ids
    skip_if: "!context.page"
    releases: ["3.0", "3.1"]
    steps:
      - id: by_string_id
        title: A format id that is an unknown string is refused
        task: list_creative_formats
        doc_ref: /creative/formats
        negative_path: schema_invalid
        sample_request: {format_ids: [no_such_format]}
        validations: [{check: refused_or_item_failed}]

  - id: format_paging
    skip_if: "!context.page.pagination.cursor"
    steps:
      - id: second_page
        title: The cursor leads to another format
        task: list_creative_formats
        doc_ref: *formats_page
        sample_request: {pagination: {max_results: 1, cursor: $context.page.pagination.cursor}}
        validations: [{check: array_length, path: formats, min: 1}]

  # The agent's format may need other assets than an image.
  - id: syncing
    optional: true
    steps:
      - id: sync
        title: Sync an image creative
        task: sync_creatives
        doc_ref: &sync_page /creative/task-reference/sync_creatives
        sample_request: &sync
          idempotency_key: $generate:uuid_v4#sync
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          creatives:
            - &banner
              creative_id: &creative extra-$generate:uuid_v4#creative
              name: Summit banner
              format_id: $context.format
              assets:
                image: {asset_type: image, url: "https://acmeoutdoor.example/summit.png", width: 300, height: 250}
          context: {Note: " Zoë's 広告 ", ratio: 0.25, flag: false, trail: [3, 1, {}]}
        if_declined: [{format: *standard}]
        context_outputs: [{name: synced, path: creatives}]
        validations: [{check: status_code}]

  - id: retrying
    skip_if: "!context.synced || context.synced[0].action == 'failed'"
    requires_capability: {path: adcp.idempotency.supported, equals: true}
    steps:
      - id: retry
        title: A retry of the sync succeeds
        task: sync_creatives
        doc_ref: &idempotency /building/by-layer/L1/security#idempotency
        sample_request: *sync
        validations: [{check: status_code}]

      - id: reuse_key
        title: Another sync under the same key is a conflict
        task: sync_creatives
        doc_ref: *idempotency
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          idempotency_key: $generate:uuid_v4#sync
          account: *account
          creatives: [*banner]
          validation_mode: lenient
        validations: [{check: error_code, value: IDEMPOTENCY_CONFLICT}]

      - id: missing_key
        title: A sync with no idempotency key is refused
        task: sync_creatives
        doc_ref: *idempotency
        expect_error: true
        negative_path: schema_invalid
        omit_idempotency_key: true
        sample_request: {account: *account, creatives: [*banner]}
        validations: [{check: error_code, allowed_values: [INVALID_REQUEST, VALIDATION_ERROR]}]

  - id: library
    skip_if: "!context.synced"
    steps:
      - id: by_creative_id
        title: The library can be searched by id
        task: list_creatives
        doc_ref: *sync_page
        sample_request: {account: *account, filters: {creative_ids: [*creative]}}
        validations: [{check: status_code}]

      # It is a dry run, so that an agent which accepts it archives nothing.
      - id: delete_missing_with_ids
        title: delete_missing beside creative_ids is refused
        task: sync_creatives
        doc_ref: /creative/specification#sync_creatives
        negative_path: payload_well_formed
        sample_request:
          {account: *account, creatives: [*banner], creative_ids: [*creative], delete_missing: true, dry_run: true}
        validations: [{check: refused_or_item_failed}]
