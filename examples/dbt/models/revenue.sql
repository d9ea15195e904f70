select order_id, region, amount, sum(amount) over (partition by region) as region_amount
from {{ ref('orders') }}
