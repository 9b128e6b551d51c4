"""The web platform: study files, participants' pages, the admin and the commands."""

from importlib.metadata import version

__all__ = ["__version__"]
__version__ = version("studyplatform")
