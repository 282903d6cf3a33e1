"""What a corpus holds, and what normalising did to it."""
