"""The CTC beam search."""
