import re

from xlsxwriter.worksheet import Worksheet

# An underscore is escaped wherever it could be taken for the start of an escape.
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}[_\x00-\x1f\ufffe\uffff])")


class ExactSheet(Worksheet):
    """xlsxwriter misses escapes that overlap (_x0041_x0042_), and writes a carriage return that pandas misreads."""

    @staticmethod
    def _escape_control_characters(data: str) -> str:
        return _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", data)

    def _escape_data(self, data: str) -> str:
        escaped = super()._escape_data(data)
        return escaped.replace("\r", "&#13;") if isinstance(escaped, str) else escaped
