"""What search is made of: folded text, what a query asks, and the index that Redis keeps."""
