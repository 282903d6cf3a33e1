"""The file formats that hold sentences."""
