from django.conf import settings
from django.db import models

from studyplatform.models.participants import Answer, Pool


class CodingUnit(models.Model):
    """An answer, or a piece of one, in the queue of a coding scheme. Erasing the answer takes its codes with it."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="units", db_index=False)
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="units", db_index=False)
    scheme = models.CharField(max_length=48)
    key = models.TextField()
    # Its place in the queue, from 1. The order is random, and decides which units are coded twice.
    position = models.PositiveIntegerField()
    settled = models.JSONField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["answer", "scheme", "key"], name="one_unit"),
            models.UniqueConstraint(fields=["pool", "scheme", "position"], name="one_unit_a_position"),
        ]

    def __str__(self) -> str:
        return f"{self.scheme} {self.position}"


class Coding(models.Model):
    """One coder's codes for a unit. Until they are given, it reserves the unit for that coder."""

    unit = models.ForeignKey(CodingUnit, models.CASCADE, related_name="codings", db_index=False)
    coder = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="codings")
    values = models.JSONField(null=True)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["unit", "coder"], name="one_coding_a_coder")]

    def __str__(self) -> str:
        return str(self.unit_id)
