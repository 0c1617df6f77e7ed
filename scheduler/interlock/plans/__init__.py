"""Parse, check, compile, bound, diff and draw plans."""
