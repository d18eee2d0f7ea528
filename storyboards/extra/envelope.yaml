id: extra_envelope
title: Context and extensions
summary: A context of every JSON type comes back, and extensions are ignored.
track: extra
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: context
    steps:
      - id: capabilities
        title: get_adcp_capabilities takes a context of every JSON type
        task: get_adcp_capabilities
        doc_ref: /building/by-layer/L2/context-sessions
        sample_request:
          context: &context
            correlation_id: extra-envelope
            Mixed Case.key: "  Zoë's 広告 <b>&amp;</b> \"007\" 🏔  "
            digits: "007"
            count: 42
            zero: 0
            ratio: 0.25
            flag: false
            nothing: null
            empty: {text: "", list: [], object: {}}
            trail: [3, 1, 1, {deep: [true, "x"]}]
        validations: [{check: status_code}]

      - id: misleading_context
        title: Nothing is read from a context that looks like arguments
        task: get_adcp_capabilities
        doc_ref: /building/by-layer/L2/context-sessions
        sample_request:
          context:
            {adcp_version: "99.0", adcp_major_version: 99, protocols: [none], status: failed, dry_run: true,
             account: 7, idempotency_key: x, correlation_id: [1], trace_id: {not: text}, pagination: {max_results: 0}}
        validations: [{check: field_present, path: supported_protocols}]

      - id: unknown_field
        title: A field from a later release is ignored
        task: get_adcp_capabilities
        doc_ref: /reference/versioning
        sample_request: {field_of_a_later_release: true, ext: {adcp_grade: {probe: true}}}
        validations: [{check: status_code}]

  # An agent may refuse these for their account. If so, it must refuse the plain request too.
  - id: extensions
    optional: true
    steps:
      - id: products
        title: Send get_products that context, and an extension that it does not know
        task: get_products
        doc_ref: &extensions_page /reference/versioning
        sample_request: &extended
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          context: *context
          ext: {adcp_grade: {probe: true}}
        context_outputs: [{name: took_products, path: ""}]
        validations: [{check: status_code}]

      - id: signals
        title: Send get_signals that context, and an extension that it does not know
        task: get_signals
        doc_ref: *extensions_page
        sample_request: *extended
        context_outputs: [{name: took_signals, path: ""}]
        validations: [{check: status_code}]

  - id: products_refused
    skip_if: context.took_products
    steps:
      - id: plain_products
        title: get_products was not refused for its context or extension
        task: get_products
        doc_ref: *extensions_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, buying_mode: brief, brief: Display advertising for an outdoor equipment brand}

  - id: signals_refused
    skip_if: context.took_signals
    steps:
      - id: plain_signals
        title: get_signals was not refused for its context or extension
        task: get_signals
        doc_ref: *extensions_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *account, signal_spec: People interested in outdoor equipment}

  - id: format_extensions
    steps:
      - id: formats
        title: list_creative_formats takes that context, and an extension that it does not know
        task: list_creative_formats
        doc_ref: *extensions_page
        sample_request: {context: *context, ext: {adcp_grade: {probe: true}}}
        validations: [{check: status_code}]
