"""Visual words: how many there should be, how they are clustered, and how points find theirs."""
