"""The experiments of the three papers, repeated through the product's own methods."""
