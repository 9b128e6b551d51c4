"""The pages that researchers see. routes.py lists them, with who may open each."""
