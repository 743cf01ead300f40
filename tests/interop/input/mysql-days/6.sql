USE shop;
-- No snapshot has read this row, which earns the hold `partial`.
UPDATE coupons SET percent = 98 WHERE code = 'C2';

INSERT INTO signals VALUES ('1', 'execute-snapshot',
    '{"data-collections": ["shop.coupons", "shop.orders", "shop.documents"]}');

-- These race with the incremental snapshot's chunks.
UPDATE coupons SET percent = 99 WHERE code LIKE 'C1%';
UPDATE orders SET status = 'audited' WHERE id % 10 = 0;
DELETE FROM orders WHERE id % 45 = 0;
