CREATE TYPE size AS ENUM ('small', 'medium', 'large')
CREATE DOMAIN sku AS varchar(8) CHECK (VALUE <> '')
CREATE TYPE address AS (street text, number int)
CREATE TYPE string AS ENUM ('z', 'a')
CREATE TABLE item (id int, s size, sizes size[], k sku, a address, str string, net cidr, mac macaddr, price money, span int4range, at point, doc jsonb, words tsvector, tz timetz, bits bit(3), vb varbit, x xml, flag "char", n name, c text COLLATE "C", months interval year to month)
INSERT INTO item VALUES (1, 'large', '{small,large}', 'b-1', '("Main, St",1)', 'a', '10.0.0.0/8', '08:00:2b:01:02:03', 10, '[1,5)', '(1,2)', '{"a": [1.0]}', 'a b', '10:00+02', B'101', B'1', '<a/>', 'x', 'B', 'b', '1-2')
INSERT INTO item VALUES (2, 'small', '{}', 'A_2', '(,)', 'z', '9.0.0.0/8', NULL, 9, 'empty', NULL, '{"a": [1.00]}', '', '09:00+01', B'011', B'10', NULL, 'Y', 'a', 'C', '0-3'), (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
CREATE TABLE edge (id int, n numeric, d date, ts timestamptz, grid int[], shifted text[], ds date[])
INSERT INTO edge VALUES (1, 'NaN', 'infinity', '-infinity', '{{1,2},{3,4}}', '[0:1]={a,b}', '{infinity}'), (2, 1.50, '0044-03-15 BC', '2024-01-01 00:00+00', '{5}', '{c}', '{2024-01-01}'), (3, 1.5, '2024-02-29', NULL, NULL, NULL, NULL)
CREATE FUNCTION lower(varchar) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT 'overloaded' $$

SELECT * FROM item
SELECT * FROM edge
SELECT id FROM item ORDER BY s
SELECT id FROM item ORDER BY str
SELECT id FROM item ORDER BY net
SELECT id FROM item ORDER BY price DESC
SELECT id FROM item ORDER BY c
SELECT id FROM item ORDER BY n
SELECT id FROM item ORDER BY tz
SELECT count(DISTINCT doc), max(price), sum(price), min(net), max(s) FROM item
SELECT id, s > 'medium', s = ANY (sizes), upper(k), length(bits), bits & B'110', vb || vb FROM item
SELECT id, span @> 2, lower(span), net >> '10.1.1.1', masklen(net), price * 2, at <-> point(0, 0) FROM item
SELECT id, (a).street, months, flag FROM item WHERE words @@ 'a'
SELECT id, lower(k) FROM item
SELECT id FROM edge ORDER BY d
SELECT n, count(*) FROM edge WHERE id <> 3 GROUP BY n
SELECT count(DISTINCT n), sum(n), max(d), min(ts) FROM edge
SELECT id, n + 1, n > 2, isfinite(d), d > '2020-01-01', ts < '2020-01-01' FROM edge
SELECT id, cardinality(grid), array_dims(shifted), shifted[1] FROM edge
SELECT id, unnest(grid) FROM edge
SELECT 'infinity'::date, 'NaN'::numeric, '[0:0]={1}'::int[], '{{1},{2}}'::int[], '0001-01-01 BC'::date
SELECT id, r.* FROM item LEFT JOIN LATERAL jsonb_to_record(doc) AS r(a jsonb, b numeric(4, 1)) ON true
SELECT * FROM json_to_recordset('[{"a": 1, "s": "large"}, {"s": "small"}]') AS (a int, s size) ORDER BY s
SELECT id, f.* FROM item, ROWS FROM (jsonb_to_record(doc) AS (a text), jsonb_each(doc), generate_series(1, id)) WITH ORDINALITY AS f
SELECT (jsonb_each(doc)).* FROM item
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT id FROM item, r WHERE id <> r.n) SEARCH DEPTH FIRST BY n SET o CYCLE n SET c USING p SELECT * FROM r ORDER BY o
