id: extra_vast
title: VAST documents
summary: A seller that declares that it reads VAST documents refuses those that are not VAST of the stated version.
track: extra
introduced_in: "3.2"
required_tools: [sync_creatives]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {version: "4.2"}
phases:
  - id: declaration
    steps:
      - id: capabilities
        title: Read how far the seller validates VAST
        task: get_adcp_capabilities
        doc_ref: &page /creative/channels/video#vast-validation
        sample_request: {}
        context_outputs:
          - name: specs
            path: media_buy.execution.creative_specs
            where: [{path: /vast_validation, operator: present}]
        validations: [{check: status_code}]

  - id: good_document
    optional: true
    skip_if: "!context.specs || context.specs.vast_validation == 'structural'"
    steps:
      - id: sync
        title: Sync a VAST document
        task: sync_creatives
        doc_ref: *page
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          creatives:
            - &spot
              creative_id: extra-$generate:uuid_v4
              name: Summit spot
              format_kind: video_vast
              assets:
                vast_tag: &tag
                  asset_type: vast
                  delivery_type: inline
                  vast_version: $context.version
                  content: >-
                    <VAST version="$context.version"><Ad><InLine><AdSystem>Acme</AdSystem>
                    <AdServingId>1</AdServingId><AdTitle>Summit</AdTitle>
                    <Impression>https://acmeoutdoor.example/i</Impression><Creatives><Creative><Linear>
                    <Duration>00:00:30</Duration><MediaFiles>
                    <MediaFile delivery="progressive" type="video/mp4" width="1920" height="1080"
                    >https://acmeoutdoor.example/summit.mp4</MediaFile>
                    </MediaFiles></Linear></Creative></Creatives></InLine></Ad></VAST>
        if_declined: [{version: "$context.specs.vast_versions[0]"}]
        context_outputs: [{name: synced, path: ""}]
        validations: [{check: field_value, path: "creatives[0].action", value: created}]

  - id: bad_documents
    skip_if: "!context.synced"
    steps:
      - &bad
        id: not_xml
        title: A document that is not XML is refused
        task: sync_creatives
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {account: *account, creatives: [{<<: *spot, assets: {vast_tag: {<<: *tag, content: "<VAST"}}}]}
        validations:
          - &refused {check: refused_or_item_failed, path: "creatives[0]"}
          - &unparsed {check: some_error_has, path: code, value: VAST_PARSE_FAILED}
          - {check: some_error_has, path: details.reason, value: not_xml}

      - <<: *bad
        id: other_root
        title: A document with another root is refused
        sample_request: {account: *account, creatives: [{<<: *spot, assets: {vast_tag: {<<: *tag, content: "<html/>"}}}]}
        validations: [*refused, *unparsed, {check: some_error_has, path: details.reason, value: no_vast_root}]

  - id: versions
    skip_if: "!context.synced || context.version == '2.0'"
    steps:
      - <<: *bad
        id: other_version
        title: A document of another version than its asset states is refused
        sample_request: {account: *account, creatives: [{<<: *spot, assets: {vast_tag: {<<: *tag, vast_version: "2.0"}}}]}
        validations: [*refused, {check: some_error_has, path: code, value: VAST_VERSION_MISMATCH}]
