-- The tables of every rule's cases. They have NULLs, duplicates, ties and unmatched keys on both sides.
CREATE TABLE a (x INT, y INT, s STRING);
INSERT INTO a VALUES (1, 1, 'ab'), (1, 2, 'a%'), (2, 2, 'b'), (2, 2, 'b'), (3, NULL, NULL), (NULL, 4, 'ab'), (NULL, NULL, 'c'), (7, 1, 'a');
CREATE TABLE b (x INT, z INT);
INSERT INTO b VALUES (1, 10), (1, 10), (2, NULL), (NULL, 1), (5, 2), (1, 3);
CREATE TABLE k (id INT PRIMARY KEY, u INT UNIQUE, n INT NOT NULL);
INSERT INTO k VALUES (1, NULL, 5), (2, NULL, 5), (4, 1, 0);
CREATE TABLE many AS SELECT CAST(id % 3 AS INT) AS x FROM range(60);
