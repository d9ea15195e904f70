-- Each line once.
SELECT DISTINCT value FROM lines;
