CREATE TABLE t (i integer, r real, s text, x blob);
INSERT INTO t VALUES (1, 0.1, 'é', 1), ('text', 2, 3, 'a'), (NULL, NULL, NULL, X'00ff'), (1.5, 1e300, '', 2.5);
CREATE VIEW v AS SELECT * FROM t;
CACHE TABLE v;
SELECT * FROM v;
