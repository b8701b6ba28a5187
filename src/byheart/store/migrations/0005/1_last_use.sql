ALTER TABLE credentials ADD used_at INTEGER;
