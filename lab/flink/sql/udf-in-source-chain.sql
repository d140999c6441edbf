-- The function is chained to a source that is a SourceFunction before Flink 2, and so tells no busy time.
-- At 10 ms a record, the chain takes at most 100 a second.
CREATE TABLE orders (id BIGINT, buyer BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '60',
    'fields.buyer.min' = '0', 'fields.buyer.max' = '999');
CREATE TABLE counts (buyer BIGINT, orders BIGINT) WITH ('connector' = 'blackhole');
INSERT INTO counts SELECT buyer, COUNT(*) FROM (SELECT spend(buyer, 10) AS buyer FROM orders) GROUP BY buyer;
