-- While the store moves to the model that `meta` names as `next_model`, that model's vectors wait
-- here. Each space is filled in the order of its slots, so its highest slot shows how far it is.
CREATE TABLE next_vectors (
    space INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (space, slot)
);
