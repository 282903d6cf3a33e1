"""What every layer shares: errors, files, progress, settings, stored formats and resources."""
