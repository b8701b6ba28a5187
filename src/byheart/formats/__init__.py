"""The file formats that carry memory in and out."""
