"""A BiLSTM encoder and an LSTM decoder with hard monotonic attention, for strings of symbols."""
