"""XRL-DINE (Metzger, Laufer, Feit and Pohl, 2024): why a value-based agent acted as it did, read from a trace."""
