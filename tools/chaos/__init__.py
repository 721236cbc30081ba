"""A seeded load on the real service stack, while each of its parts is killed or frozen in turn."""
