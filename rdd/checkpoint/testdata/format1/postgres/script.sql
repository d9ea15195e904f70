SET timezone = 'Europe/Berlin';
CREATE TABLE t (b boolean, r real, n numeric, c char(3), bin bytea, ts timestamp, tz timestamptz, span interval, a int[]);
INSERT INTO t VALUES (true, 0.1, 1.500, 'a', NULL, '2024-03-01 09:30:00.5', '2024-07-01 09:30:00', '1 month 2 days', ARRAY[1, NULL]), (NULL, NULL, 123456789012345678901234567890.1, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE VIEW v AS SELECT * FROM t;
CACHE TABLE v;
SELECT * FROM v;
