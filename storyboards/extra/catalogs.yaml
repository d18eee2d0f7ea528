id: extra_catalogs
title: A catalog, a dry run and the availability of an item
summary: A synced catalog is listed and a dry run is not. In AdCP 3.2 an item is suppressed only as the spec allows.
track: extra
required_tools: [sync_catalogs]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: upload
    optional: true
    steps:
      - id: create
        title: Sync a catalog of one item
        task: sync_catalogs
        doc_ref: &page /media-buy/task-reference/sync_catalogs
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          catalogs:
            - catalog_id: gear
              type: product
              name: Gear
              items: &items [{id: boot, title: Walking boot, url: "https://acmeoutdoor.example/boot"}]
        context_outputs: [{name: synced, path: catalogs}]
        validations: &served [{check: status_code}]

      - id: trial
        title: Sync another as a dry run
        task: sync_catalogs
        doc_ref: *page
        sample_request:
          account: *account
          dry_run: true
          catalogs:
            - catalog_id: trial_gear
              type: product
              name: Gear
              items: *items
        validations: *served

  - id: discovery
    skip_if: &no_catalog "context.synced[0].action != 'created'"
    steps:
      - id: discover
        title: The catalog is listed, and that of the dry run is not
        severity: advisory  # the schema describes this, with no MUST
        task: sync_catalogs
        doc_ref: *page
        sample_request: {account: *account}
        validations:
          - {check: field_contains, path: "catalogs[*].catalog_id", value: gear}
          - {check: refused_or_excludes, path: "catalogs[*].catalog_id", value: trial_gear}

  - id: declaration
    optional: true
    releases: ["3.2+"]
    skip_if: *no_catalog
    steps:
      - id: capabilities
        title: Read what the seller declares
        task: get_adcp_capabilities
        doc_ref: /protocol/get_adcp_capabilities
        sample_request: {}
        context_outputs:
          - {name: declared, path: ""}
        validations: *served

  - id: no_availability
    releases: ["3.2+"]
    skip_if: "!context.declared || context.declared.media_buy.features.catalog_item_availability_updates"
    steps:
      - id: undeclared
        title: Item availability that the seller does not declare is refused
        task: sync_catalogs
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          item_availability_updates:
            - catalog_id: gear
              catalog_generation: first
              item_id: boot
              expected_overlay_revision: 0
              action: suppress
              reason: out_of_stock
        validations: [{check: error_code, value: UNSUPPORTED_FEATURE}]

  - id: availability
    releases: ["3.2+"]
    skip_if: &no_updates "!context.declared.media_buy.features.catalog_item_availability_updates || !context.synced[0].catalog_generation"
    steps:
      - id: item_twice
        title: Two updates of one item are refused
        task: sync_catalogs
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          item_availability_updates:
            - catalog_id: gear
              catalog_generation: $context.synced[0].catalog_generation
              item_id: boot
              expected_overlay_revision: 0
              action: suppress
              reason: out_of_stock
            - catalog_id: gear
              catalog_generation: $context.synced[0].catalog_generation
              item_id: boot
              expected_overlay_revision: 0
              action: restore
              reason: back_in_stock
        validations: [{check: error_code, value: INVALID_REQUEST}]

      - id: wrong_revision
        title: An update that expects another revision is not applied
        task: sync_catalogs
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          item_availability_updates:
            - catalog_id: gear
              catalog_generation: $context.synced[0].catalog_generation
              item_id: boot
              expected_overlay_revision: 7
              action: suppress
              reason: out_of_stock
        validations: &not_applied
          - {check: refused_or_excludes, path: "item_availability_updates[*].status", value: applied}

      - id: past_expiry
        title: A suppression that has already expired is not applied
        task: sync_catalogs
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          item_availability_updates:
            - catalog_id: gear
              catalog_generation: $context.synced[0].catalog_generation
              item_id: boot
              expected_overlay_revision: 0
              action: suppress
              reason: out_of_stock
              expires_at: "2020-01-01T00:00:00Z"
        validations: *not_applied

  - id: suppression
    optional: true
    releases: ["3.2+"]
    skip_if: *no_updates
    steps:
      - id: suppress
        title: Suppress the item
        task: sync_catalogs
        doc_ref: *page
        sample_request:
          account: *account
          item_availability_updates:
            - catalog_id: gear
              catalog_generation: $context.synced[0].catalog_generation
              item_id: boot
              expected_overlay_revision: 0
              action: suppress
              reason: out_of_stock
        validations: *served
