"""The pages that researchers see. routes.py lists them, with who may open each."""

# Django imports this package as it starts, so these signal receivers are there before any login.
from studyplatform.admin import sessions  # noqa: F401
