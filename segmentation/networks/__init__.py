"""Networks over strings of symbols: a BiLSTM encoder, and two encoder-decoders that edit."""
