{{ config(tags=['daily']) }}

select o.order_id, o.ordered_on, o.amount, c.region
from {{ ref('stg_orders') }} as o
join {{ ref('stg_customers') }} as c on c.customer_id = o.customer_id
