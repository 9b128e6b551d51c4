"""The web platform: study files, participants' pages, the admin and the commands."""

__all__ = ["__version__"]
__version__ = "0.1.0"
