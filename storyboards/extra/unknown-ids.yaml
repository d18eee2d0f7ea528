id: extra_unknown_ids
title: Ids that name nothing
summary: An agent does not make up, or act on, a resource that does not exist.
track: extra
required_tools:
  [get_media_buys, update_media_buy, build_creative, get_property_list,
   get_collection_list, get_content_standards, si_send_message, get_task_status]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: media_buys
    steps:
      - id: read
        title: get_media_buys does not make up a media buy
        task: get_media_buys
        doc_ref: /media-buy/task-reference/get_media_buys
        negative_path: payload_well_formed
        sample_request: &unknown_buy
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          media_buy_ids: [no-such-media-buy]
          context: &context {correlation_id: unknown-id}
        validations:
          - check: refused_or_excludes
            path: "media_buys[*].media_buy_id"
            value: no-such-media-buy
            params: &not_found
              codes:
                [MEDIA_BUY_NOT_FOUND, REFERENCE_NOT_FOUND, CONTEXT_REQUIRED, ACCOUNT_NOT_FOUND,
                 ACCOUNT_SETUP_REQUIRED, PERMISSION_DENIED, INVALID_REQUEST, UNSUPPORTED_FEATURE]

      - id: report
        title: get_media_buy_delivery does not make up a report
        task: get_media_buy_delivery
        doc_ref: /media-buy/task-reference/get_media_buy_delivery
        negative_path: payload_well_formed
        sample_request: *unknown_buy
        validations:
          - check: refused_or_excludes
            path: "media_buy_deliveries[*].media_buy_id"
            value: no-such-media-buy
            params: *not_found

      - id: feedback
        title: provide_performance_feedback refuses an unknown media buy
        task: provide_performance_feedback
        doc_ref: /media-buy/task-reference/provide_performance_feedback
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: no-such-media-buy
          measurement_period: {start: "2025-01-01T00:00:00Z", end: "2025-02-01T00:00:00Z"}
          performance_index: 1
          context: *context
        validations: &refused [{check: error_code}]

  - id: other_resources
    steps:
      - id: creative
        title: build_creative refuses an unknown library creative
        task: build_creative
        doc_ref: /creative/specification
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, creative_id: no-such-creative, context: *context}
        validations: *refused

      - id: property_list
        title: get_property_list refuses an unknown list
        task: get_property_list
        doc_ref: &errors_page /building/by-layer/L3/error-handling
        expect_error: true
        negative_path: payload_well_formed
        sample_request: &unknown_list {account: *account, list_id: no-such-list, context: *context}
        validations: *refused

      - id: collection_list
        title: get_collection_list refuses an unknown list
        task: get_collection_list
        doc_ref: *errors_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: *unknown_list
        validations: *refused

      - id: content_standards
        title: get_content_standards refuses unknown standards
        task: get_content_standards
        doc_ref: *errors_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {standards_id: no-such-standards, context: *context}
        validations: *refused

      - id: task
        title: get_task_status refuses an unknown task
        task: get_task_status
        doc_ref: *errors_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {task_id: no-such-task, context: *context}
        validations: *refused

      - id: session
        title: si_send_message refuses an unknown session
        task: si_send_message
        doc_ref: /sponsored-intelligence/specification
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {session_id: no-such-session, message: Hello, context: *context}
        validations: [{check: error_code, value: SESSION_NOT_FOUND}]
