"""The scope `repo`: markdown files are the truth, and the store only indexes them."""
