"""An agent that searches ahead: its game, its search trees, and the faults in them."""
