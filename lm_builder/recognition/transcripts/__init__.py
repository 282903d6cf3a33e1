"""The files that recognizers write and that references come in."""
