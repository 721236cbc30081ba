"""From a file's bytes to upright pixels, and to what the file says about itself."""
