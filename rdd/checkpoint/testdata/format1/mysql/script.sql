CREATE TABLE t (i3 mediumint, u int unsigned, n decimal(65,30), s varchar(5), bin varbinary(4), d date, dt datetime, dt6 datetime(6), ts timestamp(3));
INSERT INTO t VALUES (-8388608, 4294967295, 1.5, 'É', X'00ff', '2024-02-29', '2024-03-01 09:30:00', '2024-03-01 09:30:00.123456', '2024-03-01 09:30:00.5'), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE VIEW v AS SELECT t.*, i3 / 7 AS q FROM t;
CACHE TABLE v;
SELECT * FROM v;
