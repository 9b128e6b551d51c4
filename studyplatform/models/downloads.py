from django.db import models

from studyplatform.models.studies import Study


class Download(models.Model):
    """An export or report that was asked for in the admin. The job worker makes it, so web workers stay small."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        READY = "ready"
        FAILED = "failed"
        DISCARDED = "discarded"

    study = models.ForeignKey(Study, models.CASCADE, related_name="downloads")
    # An export's format, or report.ENDING.
    format = models.CharField(max_length=20)
    simulated = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    message = models.TextField(default="")
    file = models.FileField(max_length=255)
    requested_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.format
