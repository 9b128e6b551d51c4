import json
import logging
import re
import traceback
from datetime import UTC, datetime


class JsonLines(logging.Formatter):
    """One JSON object a line, with no participant's token or answer in it."""

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": re.sub(r"/(p|review)/[\w-]+", r"/\1/TOKEN", record.getMessage()),
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's text can quote the row that a database refused, so only its kind and place are kept.
            entry["exception"] = record.exc_info[0].__name__
            entry["traceback"] = [f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(record.exc_info[2])]
        return json.dumps(entry)
