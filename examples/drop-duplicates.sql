-- One row for each device, which may be any of its rows.
SELECT DISTINCT ON (device) * FROM events;
