id: extra_property_lists
title: A property list from creation to deletion
summary: A change is read back, and a deleted list is gone.
track: extra
required_tools: [create_property_list]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: creation
    optional: true
    steps:
      - id: create
        title: Create a list
        task: create_property_list
        doc_ref: &page /governance/property/tasks/property_lists
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          name: First name
          base_properties:
            - {selection_type: identifiers, identifiers: [{type: domain, value: summit-news.example}]}
        context_outputs: [{name: list, path: list.list_id}]
        validations: [{check: status_code}]

  - id: plain_creation
    optional: true
    skip_if: context.list
    steps:
      - id: create_empty
        title: Create a list with only a name
        task: create_property_list
        doc_ref: *page
        sample_request: {account: *account, name: First name}
        context_outputs: [{name: list, path: list.list_id}]
        validations: [{check: status_code}]

  - id: changes
    skip_if: "!context.list"
    steps:
      - id: rename
        title: It can be renamed
        task: update_property_list
        doc_ref: *page
        stateful: true
        sample_request: {account: *account, list_id: $context.list, name: Second name}
        validations: &renamed
          - {check: field_value, path: list.list_id, value: $context.list}
          - {check: field_value, path: list.name, value: Second name}

      - id: read
        title: The new name is read back
        task: get_property_list
        doc_ref: *page
        stateful: true
        sample_request: &by_id {account: *account, list_id: $context.list}
        validations: *renamed

  - id: deletion
    skip_if: "!context.list"
    depends_on: []
    steps:
      - id: delete
        title: It can be deleted
        task: delete_property_list
        doc_ref: *page
        stateful: true
        sample_request: *by_id
        validations: [{check: field_value, path: deleted, value: true}]

      - id: read_deleted
        title: It cannot be read afterwards
        task: get_property_list
        doc_ref: *page
        stateful: true
        expect_error: true
        negative_path: payload_well_formed
        sample_request: *by_id
        validations: [{check: error_code}]
