# From AdCP 3.2 each product says what targeting it takes, and the capabilities only sum that up.
id: extra_targeting
title: Targeting that a seller declares
summary: Each kind of targeting that the seller declares is ordered, and is not refused as unsupported.
track: extra
required_tools: [create_media_buy]
requires_capability: {path: media_buy.execution.targeting, present: true}
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000}
phases:
  - id: control
    optional: true
    releases: ["3.0", "3.1"]
    steps:
      - id: book
        title: Book an order with no targeting
        task: create_media_buy
        doc_ref: &page /protocol/get_adcp_capabilities#the-capability-contract
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          packages: [&package {product_id: test-product, pricing_option_id: test-pricing, budget: $context.budget}]
        if_declined: [{budget: 1000}]
        context_outputs: [{name: order, path: ""}]
        validations: [{check: status_code}]

  # Any other refusal may be about the place or the word, which the seller need not sell.
  - id: countries
    skip_if: &unbooked "!context.order"
    requires_capability: {path: media_buy.execution.targeting.geo_countries, equals: true}
    steps:
      - &targeted
        id: countries
        title: A country can be targeted
        task: create_media_buy
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {geo_countries: [US]}}]
        validations: [{check: not_refused_with, allowed_values: [UNSUPPORTED_FEATURE]}]

  - id: regions
    skip_if: *unbooked
    requires_capability: {path: media_buy.execution.targeting.geo_regions, equals: true}
    steps:
      - <<: *targeted
        id: regions
        title: A region can be targeted
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {geo_regions: [US-CA]}}]

  - id: metros
    skip_if: *unbooked
    requires_capability: {path: media_buy.execution.targeting.geo_metros.nielsen_dma, equals: true}
    steps:
      - <<: *targeted
        id: metros
        title: A Nielsen market can be targeted
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {geo_metros: [{system: nielsen_dma, values: ["803"]}]}}]

  - id: postal_codes
    skip_if: *unbooked
    requires_capability: {path: media_buy.execution.targeting.geo_postal_areas.US, contains: zip}
    steps:
      - <<: *targeted
        id: postal_codes
        title: A ZIP code can be targeted
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {geo_postal_areas: [{country: US, system: zip, values: ["90012"]}]}}]

  - id: older_postal_codes
    skip_if: *unbooked
    requires_capability: {path: media_buy.execution.targeting.geo_postal_areas.us_zip, equals: true}
    steps:
      - <<: *targeted
        id: older_postal_codes
        title: A ZIP code in the older form can be targeted
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {geo_postal_areas: [{system: us_zip, values: ["90012"]}]}}]

  - id: language
    skip_if: *unbooked
    requires_capability: {path: media_buy.execution.targeting.language, equals: true}
    steps:
      - <<: *targeted
        id: language
        title: A language can be set
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {language: [en]}}]

  - id: age
    skip_if: *unbooked
    requires_capability: {path: media_buy.execution.targeting.age_restriction.supported, equals: true}
    steps:
      - <<: *targeted
        id: age
        title: A minimum age can be set
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {age_restriction: {min: 18}}}]

  - id: keywords
    skip_if: *unbooked
    requires_capability: {path: media_buy.execution.targeting.keyword_targets.supported_match_types, contains: exact}
    steps:
      - <<: *targeted
        id: keywords
        title: An exact keyword can be targeted
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {keyword_targets: &boots [{keyword: hiking boots, match_type: exact}]}}]

  - id: negative_keywords
    skip_if: *unbooked
    requires_capability: {path: media_buy.execution.targeting.negative_keywords.supported_match_types, contains: exact}
    steps:
      - <<: *targeted
        id: negative_keywords
        title: An exact negative keyword can be set
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {negative_keywords: *boots}}]

  - id: proximity
    skip_if: *unbooked
    requires_capability: {path: media_buy.execution.targeting.geo_proximity.radius, equals: true}
    steps:
      - <<: *targeted
        id: proximity
        title: A radius around a point can be targeted
        sample_request:
          account: *account
          packages: [{<<: *package, targeting_overlay: {geo_proximity: [{lat: 34.05, lng: -118.24, radius: {value: 10, unit: km}}]}}]
