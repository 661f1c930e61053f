CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, note TEXT);
WITH RECURSIVE ids(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ids WHERE n < 400000)
INSERT INTO orders SELECT n, n * 7919 % 5003, printf('order %x', n * 104729) FROM ids;
CREATE INDEX by_note ON orders(note);
SELECT customer, count(*), max(note) FROM orders GROUP BY customer ORDER BY 3 LIMIT 3;
SELECT count(*) FROM orders a JOIN orders b USING (note) WHERE a.note LIKE '%a%';
