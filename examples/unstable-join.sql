-- The view is computed once for each side of the join, and its LIMIT may keep other rows each time.
CREATE TEMPORARY VIEW sample AS SELECT concat('site-', id) AS site FROM range(6000) LIMIT 220;

SELECT a.site FROM sample a JOIN sample b ON a.site = b.site;
