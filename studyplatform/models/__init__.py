from studyplatform.models.downloads import Download
from studyplatform.models.participants import Answer, Event, PanelId, Participant, Pool, Visit
from studyplatform.models.studies import Asset, Screen, Study, Version

__all__ = [
    "Answer",
    "Asset",
    "Download",
    "Event",
    "PanelId",
    "Participant",
    "Pool",
    "Screen",
    "Study",
    "Version",
    "Visit",
]
