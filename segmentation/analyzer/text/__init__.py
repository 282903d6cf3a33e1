"""Running text: finding its forms, choosing their readings by context, and printing them."""
