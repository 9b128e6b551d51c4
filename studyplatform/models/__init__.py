from studyplatform.models.access import ApiToken, AuditEntry, Member, ReviewLink
from studyplatform.models.coding import Coding, CodingUnit
from studyplatform.models.downloads import Download
from studyplatform.models.drafts import Draft
from studyplatform.models.participants import Answer, Event, PanelId, Participant, Pool, Visit
from studyplatform.models.studies import Asset, Screen, Study, Version

__all__ = [
    "Answer",
    "ApiToken",
    "Asset",
    "AuditEntry",
    "Coding",
    "CodingUnit",
    "Download",
    "Draft",
    "Event",
    "Member",
    "PanelId",
    "Participant",
    "Pool",
    "ReviewLink",
    "Screen",
    "Study",
    "Version",
    "Visit",
]
