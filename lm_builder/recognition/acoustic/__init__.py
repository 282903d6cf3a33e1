"""The acoustic model's side: its tokens and its emissions."""
