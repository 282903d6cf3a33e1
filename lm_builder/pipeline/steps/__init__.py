"""The steps that a run consists of."""
