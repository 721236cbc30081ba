"""From pixels to the arrays that describe a picture."""
