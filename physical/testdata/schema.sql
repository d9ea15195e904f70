-- The tables have NULLs, duplicates and unmatched keys on both sides.
CREATE TABLE t (id INT, k INT, v INT);
INSERT INTO t SELECT id, nullif(id % 7, 3), nullif(id * 17 % 11, 5) FROM range(40);
CREATE TABLE u (id INT, k INT, v INT);
INSERT INTO u SELECT id, nullif(id % 9, 1), nullif(id * 5 % 13, 2) FROM range(90);
CREATE TABLE small (k INT);
INSERT INTO small VALUES (2), (NULL), (2), (8), (100);
CREATE TABLE nothing (k INT);
