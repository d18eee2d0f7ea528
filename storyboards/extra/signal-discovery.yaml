id: extra_signal_discovery
title: Searching for signals
summary: A search checks its credential, and keeps to the newer of two page sizes.
track: extra
required_tools: [get_signals]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: searching
    optional: true
    steps:
      - &search
        id: search
        title: Search for signals
        task: get_signals
        doc_ref: /signals/specification#get_signals
        sample_request: &query
          account: {brand: {domain: novamotors.example}, operator: pinnacle-agency.example}
          signal_spec: &spec People in the market for cars, travel or outdoor equipment
        validations: [{check: status_code}]

      - <<: *search
        id: two_page_sizes
        title: Ask for one signal, and for fifty in the older way
        sample_request: {<<: *query, max_results: 50, pagination: {max_results: 1}}

      - <<: *search
        id: filter_extension
        title: Search with markup in a filter's extension
        sample_request: {<<: *query, filters: {ext: {adcp_grade: {note: "<script>note(1)</script>"}}}}

  - id: credentials
    steps:
      - id: made_up_credential
        title: A search with a made-up credential is refused
        task: get_signals
        doc_ref: /signals/specification#authentication
        auth: {type: api_key, value_strategy: random_invalid}
        expect_error: true
        sample_request: {signal_spec: *spec}
        validations: [{check: refused_for_auth}]
