"""Explanations of models, and the models behind them. Importing this package loads no numerical library."""
