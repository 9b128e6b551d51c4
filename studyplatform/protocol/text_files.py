import chardet

from studyplatform.errors import InputError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


def decoded(content: bytes) -> str:
    """The text of a file as an editor saved it."""
    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        if encoding and "\0" not in (text := content.decode(encoding)):
            return text
    except UnicodeError:
        pass
    raise InputError("this is not a text file; save it as UTF-8")
