"""Question types and standard instruments: their HTML, parsing, export columns and scoring."""
