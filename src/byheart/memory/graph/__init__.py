"""How memories relate: the links between them, and the entities that they share."""
