"""The autotuner, and the files in which its results are kept."""
