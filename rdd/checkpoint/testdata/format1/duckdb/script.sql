CREATE TABLE t (h hugeint, n decimal(18,3), bin blob, ts timestamp, tz timestamptz, a varchar[]);
INSERT INTO t VALUES (12345678901234567890123456789, 1.5, NULL, '2024-03-01 09:30:00.5', '2024-07-01 09:30:00', ['a', NULL]), (NULL, NULL, NULL, NULL, NULL, NULL);
CREATE VIEW v AS SELECT * FROM t;
CACHE TABLE v;
SELECT * FROM v;
