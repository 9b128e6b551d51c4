"""Refuses a password that is little more than words which anyone would try on this site."""

import re
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

WORDS = ("study", "platform", "research", "admin", "password")
LEAST_OTHER_CHARACTERS = 8


class SiteWordsValidator:
    def validate(self, password: str, user: User | None = None) -> None:
        names = f"{urlsplit(settings.PUBLIC_URL).hostname or ''} {user.username if user else ''}"
        words = sorted({*WORDS, *re.findall(r"[^\W_]{3,}", names.lower())}, key=len, reverse=True)
        rest, found = re.subn("|".join(map(re.escape, words)), "", password.lower())
        if found and len(rest) < LEAST_OTHER_CHARACTERS:
            raise ValidationError(self.get_help_text(), code="site_words")

    def get_help_text(self) -> str:
        return (
            f"A password needs {LEAST_OTHER_CHARACTERS} characters besides the username, this site's address "
            f"and the words {', '.join(WORDS)}."
        )
