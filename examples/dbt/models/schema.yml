version: 2

models:
  - name: stg_customers
    columns:
      - name: customer_id
        data_tests: [unique]
  - name: stg_orders
    columns:
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: "ref('stg_customers')", field: customer_id}
