id: extra_collection_lists
title: A collection list and its token
summary: A list's sources are replaced whole, and its token opens that list alone, until it is deleted.
track: extra
required_tools: [create_collection_list]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: creation
    optional: true
    steps:
      - id: create
        title: Create a list
        task: create_collection_list
        doc_ref: &page /governance/collection/tasks/collection_lists
        sample_request: &creation
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          name: Climbing shows $generate:uuid_v4
          base_collections:
            - {selection_type: distribution_ids, identifiers: [{type: imdb_id, value: tt9999901}]}
          filters: {kinds: [series]}
        context_outputs: [{name: list, path: list.list_id}, {name: list_token, path: auth_token}]
        validations: &served [{check: status_code}]

      - id: create_another
        title: Create a second list
        task: create_collection_list
        doc_ref: *page
        sample_request: *creation
        context_outputs: [{name: other_list, path: list.list_id}]
        validations: *served

  - id: use
    skip_if: "!context.list"
    steps:
      - id: replace
        title: Its sources and filters can be replaced
        task: update_collection_list
        doc_ref: *page
        sample_request:
          account: *account
          list_id: $context.list
          base_collections:
            - {selection_type: distribution_ids, identifiers: [{type: imdb_id, value: tt9999902}]}
          filters: {production_quality: [professional]}
        validations: *served

      - id: read
        title: The old ones are gone
        task: get_collection_list
        doc_ref: *page
        sample_request: &by_id {account: *account, list_id: $context.list}
        validations:
          - {check: refused_or_excludes, path: "list.base_collections[*].identifiers[*].value", value: tt9999901}
          - {check: field_absent, path: "list.filters.kinds[0]"}

      - id: read_with_other_token
        title: Its token does not open another list
        task: get_collection_list
        doc_ref: &security /governance/collection/tasks/collection_lists#security-considerations
        auth: &token {type: api_key, value: $context.list_token}
        negative_path: payload_well_formed
        expect_error: true
        sample_request: {account: *account, list_id: $context.other_list}
        validations: &discreet [{check: reply_omits, value: $context.list_token}]

      - id: delete
        title: It can be deleted
        task: delete_collection_list
        doc_ref: *page
        stateful: true
        sample_request: *by_id
        validations: [{check: field_value, path: deleted, value: true}]

      - id: read_with_revoked_token
        title: Its token no longer opens it
        task: get_collection_list
        doc_ref: *security
        stateful: true
        auth: *token
        negative_path: payload_well_formed
        expect_error: true
        sample_request: *by_id
        validations: *discreet
