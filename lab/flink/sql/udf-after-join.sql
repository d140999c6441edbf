-- A cheap join, and in its chain a function that takes 10 ms a record.
CREATE TABLE orders (id BIGINT, buyer BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '150',
    'fields.buyer.min' = '0', 'fields.buyer.max' = '99');
CREATE TABLE users (id BIGINT, place BIGINT) WITH ('connector' = 'datagen',
    'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '99');
CREATE TABLE located (id BIGINT, place BIGINT) WITH ('connector' = 'blackhole');
INSERT INTO located SELECT orders.id, spend(place - orders.id, 10) FROM orders JOIN users ON buyer = users.id;
