"""The views of the admin, a module for each tab."""
