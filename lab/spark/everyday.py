"""Ordinary jobs over the suite's tables. They only score `weir size`: write no rule on them."""

from lab.spark.suite import Job

_STATEMENTS = {
    "monthly-revenue": """
        SELECT date_format(day, 'yyyy-MM'), store, sum(price * quantity), count(DISTINCT product)
        FROM sales GROUP BY 1, 2 ORDER BY 1, 2""",
    "latest-purchase": """
        SELECT customer, receipt, price FROM (
            SELECT *, row_number() OVER (PARTITION BY customer ORDER BY day DESC) AS age FROM sales)
        WHERE age = 1""",
    "never-bought": """
        SELECT country, count(*), max(name) FROM customers
        LEFT ANTI JOIN sales ON customers.id = customer GROUP BY 1""",
    "price-percentiles": """
        SELECT store, percentile_approx(double(price), array(0.5, 0.9, 0.99))
        FROM sales GROUP BY 1""",
    "click-paths": """
        SELECT size(path), count(*), max(md5(array_join(path, '>'))) FROM (
            SELECT sort_array(collect_list(url)) AS path FROM clicks GROUP BY customer)
        GROUP BY 1""",
    "url-terms": """
        SELECT substr(term, 1, 7), count(*) FROM clicks
        LATERAL VIEW explode(split(url, '[/?&]')) AS term GROUP BY 1""",
    "deduplicate": """
        INSERT OVERWRITE DIRECTORY '{output}' USING parquet
        SELECT DISTINCT customer, product, second div 3600 AS hour, url FROM clicks""",
    "csv-export": """
        INSERT OVERWRITE DIRECTORY '{output}' USING csv
        SELECT sales.*, category FROM sales JOIN products ON product = products.id""",
    "running-totals": """
        SELECT store, day, sum(total) OVER (PARTITION BY store ORDER BY day ROWS 27 PRECEDING)
        FROM (SELECT store, day, sum(price) AS total FROM sales GROUP BY 1, 2)""",
    "conversion": """
        SELECT category, count(bought) / count(*) FROM clicks
        LEFT JOIN (SELECT DISTINCT customer, product, 1 AS bought FROM sales)
            USING (customer, product)
        JOIN products ON product = products.id GROUP BY 1""",
    "bought-together": """
        SELECT a.product, b.product, count(*) FROM sales a JOIN sales b USING (customer, store)
        WHERE a.product < b.product GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 50""",
    "cohorts": """
        WITH first AS (SELECT customer, min(day) AS joined FROM sales GROUP BY 1)
        SELECT trunc(joined, 'MM'), int(months_between(day, joined)), count(DISTINCT customer)
        FROM sales JOIN first USING (customer) GROUP BY 1, 2""",
    "quarter-pivot": """
        SELECT * FROM (SELECT product, store % 10 AS area, quarter(day) AS part, price FROM sales)
        PIVOT (sum(price) AS total, avg(price) AS mean FOR part IN (1, 2, 3, 4))""",
    "json-events": """
        SELECT get_json_object(event, '$.product') % 100, max(length(event)) FROM (
            SELECT to_json(struct(customer, product, url)) AS event FROM clicks) GROUP BY 1""",
    "pseudonyms": """
        INSERT OVERWRITE DIRECTORY '{output}' USING orc
        SELECT sha2(concat(customer, 'salt'), 256), regexp_replace(url, 'ref=[0-9A-F]+', ''), second
        FROM clicks""",
    "browsers-only": """
        SELECT customer, product FROM clicks EXCEPT SELECT customer, product FROM sales""",
    "regional-rollup": """
        SELECT region, country, year(day), sum(price), max(receipt)
        FROM sales JOIN stores ON store = stores.id JOIN customers ON customer = customers.id
        GROUP BY ROLLUP (region, country, year(day))""",
    "above-average": """
        SELECT store, count(*), max(receipt) FROM sales s
        WHERE price > (SELECT 1.5 * avg(price) FROM sales WHERE product = s.product) GROUP BY 1""",
    "activity-feed": """
        SELECT customer, count(*), max(detail) FROM (
            SELECT customer, receipt AS detail FROM sales UNION ALL
            SELECT customer, url FROM clicks) GROUP BY 1 HAVING count(*) > 15""",
    "quality-checks": """
        SELECT count(*), count(DISTINCT receipt), min(price), max(day) FROM sales;
        SELECT count(*) FROM clicks WHERE url NOT RLIKE '^/shop/[0-9]+/item.ref=[0-9A-F]+&lang=..$';
        SELECT corr(price, quantity), skewness(discount) FROM sales""",
    "reconcile": """
        SELECT count_if(spent IS NULL), count_if(visits IS NULL), avg(spent / visits)
        FROM (SELECT customer, product, sum(price) AS spent FROM sales GROUP BY 1, 2)
        FULL JOIN (SELECT customer, product, count(*) AS visits FROM clicks GROUP BY 1, 2)
            USING (customer, product)""",
}

EVERYDAY_JOBS = {name: Job(name, statements) for name, statements in _STATEMENTS.items()}
