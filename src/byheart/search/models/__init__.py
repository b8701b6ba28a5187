"""Fetching, building and running the embedding model and the reranker."""
