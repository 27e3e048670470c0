"""What every layer uses: errors, files, limits, numbers and source locations."""
