"""What only a study's owners handle: the team, the audit log, panel ids, and deleting the study."""

from datetime import date

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse, HttpResponseRedirect

from studyplatform.admin.desk import Desk
from studyplatform.admin.templating import counted, url
from studyplatform.errors import InputError
from studyplatform.models import Member, Participant
from studyplatform.services import access, privacy

ROLES = {
    Member.Role.OWNER: "Everything, including the team, the log, panel ids and erasing.",
    Member.Role.EDITOR: "Builds, publishes, pauses and closes the study, and all that an analyst does.",
    Member.Role.ANALYST: "Watches, excludes, exports, codes, and settles codes.",
    Member.Role.CODER: "Codes answers, and sees nothing else.",
}


def team(desk: Desk) -> HttpResponse:
    error = ""
    if desk.is_post:
        name, role = desk.posted("username"), "" if desk.posted("remove") else desk.posted("role")
        alike = list(User.objects.filter(username__iexact=name, is_staff=True))
        try:
            if not (user := next((one for one in alike if one.username == name or len(alike) == 1), None)):
                raise InputError(f"There is no account called {name!r}. An administrator of this site can make one.")
            if role not in ROLES and not desk.posted("remove"):
                raise InputError("Choose a role.")
            access.set_role(desk.study, user, role or None, desk.user, desk.now)
        except InputError as refused:
            error = str(refused)
        else:
            messages.success(desk.request, f"{user.username} is {f'now {role}' if role else 'no longer on the study'}.")
            still_owner = access.role_of(desk.user, desk.study) == Member.Role.OWNER
            return HttpResponseRedirect(desk.url("team") if still_owner else url("index"), status=303)
    members = desk.study.members.select_related("user").order_by("user__username")
    return desk.page("team", 422 if error else 200, members=members, roles=ROLES, error=error)


def log(desk: Desk) -> HttpResponse:
    return desk.page("log", page=desk.paged(desk.study.audit.order_by("-id")))


def settings(desk: Desk) -> HttpResponse:
    error = ""
    if desk.is_post:
        try:
            day = date.fromisoformat(text) if (text := desk.posted("day")) else None
        except ValueError:
            error = "Write the date as year-month-day, such as 2030-01-31."
        else:
            if day is None or day > desk.now.date() or day == desk.study.forget_ids_on:
                privacy.set_forgetting(desk.study, day, desk.user, desk.now)
                return desk.done(f"Panel ids will be deleted from {day} on." if day else "No date is set.", "settings")
            error = "Choose a day after today, or delete the ids now."
    return desk.page("settings", 422 if error else 200, kept=privacy.kept_ids(desk.study).count(), error=error)


def forget_ids(desk: Desk) -> HttpResponse:
    if desk.is_post and desk.posted("confirm").lower() == desk.study.slug:
        count = privacy.forget_ids(desk.study, desk.user, desk.now)
        return desk.done(f"The panel ids of {counted(count, 'participant')} are deleted.", "settings")
    return desk.page(
        "confirm",
        422 if desk.is_post else 200,
        title="Delete the panel ids?",
        text="Pay everyone first: afterwards you cannot tell who gave which answers. The answers stay. Stored exports "
        "that have panel ids are deleted too. It cannot be undone.",
        word=desk.study.slug,
        button="Delete panel ids",
        back=desk.url("settings"),
    )


def delete(desk: Desk) -> HttpResponse:
    study = desk.study
    if desk.is_post and desk.posted("confirm").lower() == study.slug:
        privacy.delete_study(study, desk.user, desk.now)
        messages.success(desk.request, f"The study {study.slug} is deleted.")
        return HttpResponseRedirect(url("index"), status=303)
    people = Participant.objects.filter(pool__study=study, pool__kind__in=["live", "pilot"]).count()
    return desk.page(
        "confirm",
        422 if desk.is_post else 200,
        title="Delete this study?",
        text=f"This deletes its {counted(study.versions.count(), 'version')}, its files, and the data of "
        f"{counted(people, 'participant')}. Only the audit log is kept, for administrators. It cannot be undone.",
        word=study.slug,
        button="Delete the study",
        back=desk.url("settings"),
    )
