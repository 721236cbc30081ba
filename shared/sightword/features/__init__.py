"""From bytes to upright pixels, and from pixels to the arrays that describe a picture."""
