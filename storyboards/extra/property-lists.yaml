id: extra_property_lists
title: A property list from creation to deletion
summary: A change is read back, delivery elsewhere is not compliant, and a deleted list is gone.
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
            - selection_type: identifiers
              identifiers:
                - &member {type: domain, value: summit-news.example}
                - &barred {type: domain, value: gossip.example}
          filters: {countries_all: [US], channels_any: [display], exclude_identifiers: [*barred]}
        context_outputs: [{name: list, path: list.list_id}, {name: has_members, path: list.list_id}]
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

  - id: delivery
    skip_if: "!context.has_members"
    steps:
      - id: validate
        title: Delivery on a property outside the list is not compliant
        task: validate_property_delivery
        doc_ref: /governance/property/tasks/validate_property_delivery
        sample_request:
          account: *account
          list_id: $context.list
          include_compliant: true
          records:
            - {record_id: member, identifier: *member, impressions: 100}
            - {record_id: barred, identifier: *barred, impressions: 20}
            - {record_id: outsider, identifier: {type: domain, value: elsewhere.example}, impressions: 3}
        validations:
          - {check: field_less_than, path: summary.compliant_records, value: 2}
          - {check: field_value, path: summary.compliant_impressions, allowed_values: [0, 100]}

  - id: accounts
    releases: ["3.1+"]
    optional: true
    skip_if: "!context.list"
    steps:
      - id: count_accounts
        title: See whether the caller has several accounts
        task: list_accounts
        doc_ref: /accounts/tasks/list_accounts
        sample_request: {status: active}
        context_outputs: [{name: reachable, path: accounts.length}]
        validations: [{check: status_code}]

  - id: ambiguity
    skip_if: "!context.reachable || context.reachable == 1"
    steps:
      - id: create_without_account
        title: With several accounts, a list that names none is refused
        task: create_property_list
        doc_ref: *page
        expect_error: true
        negative_path: schema_invalid
        sample_request: {name: Whose list}
        validations: [{check: error_code}]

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
