SET spark.sql.session.timeZone = America/New_York;
CREATE TABLE t (b boolean, i1 tinyint, i2 smallint, i4 int, i8 bigint, f4 float, f8 double, n decimal(10,2), wide decimal(38,10), s string, c char(3), v varchar(5), bin binary, d date, ts timestamp, ntz timestamp_ntz, a array<timestamp>, m map<string,int>, st struct<x:int,y:timestamp>);
INSERT INTO t VALUES (true, -128, 32767, -2147483648, 9223372036854775807, 0.1, 1e-300, 12.30, 1234567890123456789012345678.0123456789, 'é\n''x', 'a', '', X'00ff', DATE '1969-12-31', TIMESTAMP '2024-07-01 09:30:00.123456', TIMESTAMP_NTZ '2024-03-01 00:00:00', array(TIMESTAMP '2024-01-01 23:00:00', NULL), map('k', 1), named_struct('x', 1, 'y', TIMESTAMP '2024-03-01 09:30:00')),
 (false, 0, 0, 0, 0, CAST('NaN' AS float), CAST('-Infinity' AS double), 0, 0, '', '', 'abcde', X'', DATE '9999-12-31', TIMESTAMP '2024-11-03 01:30:00', TIMESTAMP_NTZ '2024-11-03 01:30:00', array(), map(), named_struct('x', NULL, 'y', NULL)),
 (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE VIEW v AS SELECT *, INTERVAL '1 02:03:04' DAY TO SECOND AS span, NULL AS nothing FROM t;
CACHE TABLE v;
SELECT * FROM v;
