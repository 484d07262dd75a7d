"""What the compiled code is built from. It knows nothing of news."""
