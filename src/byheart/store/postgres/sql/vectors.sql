-- name: similarities
-- Every vector of these spaces is compared. Slots and cosines come packed, a row a space.
SELECT space, string_agg(
    int4send(slot::int) || float4send((embedding <#> CAST(:vector AS halfvec))::real), ''
)
FROM passages WHERE space IN :spaces AND embedding IS NOT NULL GROUP BY space

-- name: vectors_in_slots
SELECT string_agg(int4send(slot::int) || vector, '') FROM passages
WHERE space = :space AND slot IN :slots AND length(vector) = :width
