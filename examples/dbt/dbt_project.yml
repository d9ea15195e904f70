name: shop
profile: shop
config-version: 2

models:
  shop:
    +materialized: table
    staging:
      +materialized: view
