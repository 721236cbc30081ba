"""What all the code runs on: compiled kernels, threads, timing, logs and settings."""
