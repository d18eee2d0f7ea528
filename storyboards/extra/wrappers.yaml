id: extra_wrappers
title: Envelope fields and version pins
summary: Reads ignore the envelope fields that they do not use, and two versions that disagree are refused.
track: extra
introduced_in: "3.1"
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # An agent may refuse these for their account. If so, it must refuse the plain request too.
  - id: envelope_fields
    optional: true
    steps:
      - id: buys
        title: Send get_media_buys an idempotency key, a governance context and an extension
        task: get_media_buys
        doc_ref: &page /building/by-layer/L1/security#idempotency
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          media_buy_ids: [no-such-media-buy]
          idempotency_key: $generate:uuid_v4#buys
          governance_context: unused-by-this-task
          ext: {adcp_grade: {probe: true}}
        context_outputs: [{name: took_buys, path: ""}]
        validations: [{check: status_code}]

      - id: delivery
        title: Send get_media_buy_delivery an idempotency key, a governance context and an extension
        task: get_media_buy_delivery
        doc_ref: *page
        sample_request:
          account: *account
          status_filter: [completed]
          idempotency_key: $generate:uuid_v4#delivery
          governance_context: unused-by-this-task
          ext: {adcp_grade: {probe: true}}
        context_outputs: [{name: took_delivery, path: ""}]
        validations: [{check: status_code}]

      - id: creatives
        title: Send list_creatives an idempotency key, a governance context and an extension
        task: list_creatives
        doc_ref: *page
        sample_request:
          account: *account
          pagination: {max_results: 1}
          idempotency_key: $generate:uuid_v4#creatives
          governance_context: unused-by-this-task
          ext: {adcp_grade: {probe: true}}
        context_outputs: [{name: took_creatives, path: ""}]
        validations: [{check: status_code}]

  - id: buys_refused
    skip_if: context.took_buys
    steps:
      - id: plain_buys
        title: get_media_buys was not refused for its envelope fields
        task: get_media_buys
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, media_buy_ids: [no-such-media-buy]}

  - id: delivery_refused
    skip_if: context.took_delivery
    steps:
      - id: plain_delivery
        title: get_media_buy_delivery was not refused for its envelope fields
        task: get_media_buy_delivery
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, status_filter: [completed]}

  - id: creatives_refused
    skip_if: context.took_creatives
    steps:
      - id: plain_creatives
        title: list_creatives was not refused for its envelope fields
        task: list_creatives
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, pagination: {max_results: 1}}

  - id: versions
    steps:
      - id: versions_disagree
        title: A release and a major version that disagree are refused
        task: get_media_buys
        doc_ref: /reference/versioning
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          {adcp_version: "3.1", adcp_major_version: 2, account: *account, status_filter: [rejected]}
        validations: [{check: error_code, value: VERSION_UNSUPPORTED}]

      - id: disagree_capabilities
        title: get_adcp_capabilities refuses a release and a major version that disagree
        task: get_adcp_capabilities
        <<: &disagreeing
          doc_ref: /reference/versioning
          expect_error: true
          negative_path: payload_well_formed
          sample_request: {adcp_version: "3.1", adcp_major_version: 2}
          validations: [{check: error_code, value: VERSION_UNSUPPORTED}]

      - id: disagree_formats
        title: list_creative_formats refuses a release and a major version that disagree
        task: list_creative_formats
        <<: *disagreeing

      - id: disagree_signals
        title: get_signals refuses a release and a major version that disagree
        task: get_signals
        <<: *disagreeing
        sample_request: {adcp_version: "3.1", adcp_major_version: 2, signal_spec: People interested in outdoor equipment}

      - id: major_alone
        title: A buyer that names only the major version is served
        task: get_adcp_capabilities
        doc_ref: /reference/versioning
        sample_request: {adcp_major_version: 3}
        validations: [{check: status_code}]

      - id: unknown_major
        title: A major version that the agent does not have is refused
        task: get_adcp_capabilities
        <<: *disagreeing
        sample_request: {adcp_major_version: 99}
