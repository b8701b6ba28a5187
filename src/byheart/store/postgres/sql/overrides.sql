-- Statements of ../../sql that PostgreSQL needs in another form.

-- name: add_postings
INSERT INTO postings (space, block, term, entries) VALUES (:space, :block, :term, :entries)
ON CONFLICT (space, block, term) DO UPDATE SET entries = postings.entries || excluded.entries

-- name: charge_organisation
SELECT used, quota FROM charge_organisation(:org, :bytes)

-- name: filtered_seqs
SELECT coalesce(string_agg(seq::text, ','), '') FROM memories WHERE {matches_filter}

-- name: any_expired
-- Row-level security would have this step over every other member's expired memories.
true
