"""The least that a Django view can do for the same pages: look the participant up, store five rows, move on, render.

It has the platform's database settings and server, and no checks, timing, assignment or middleware.
"""

import secrets
import sys

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, connections, models, transaction
from django.http import HttpRequest, HttpResponse
from django.urls import path
from granian import Granian
from jinja2 import Template

from studyplatform.settings import DATABASES

settings.configure(DATABASES=DATABASES, ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY=secrets.token_hex())
django.setup()
PAGE = Template(
    """<form method="post">{% for item in range(1, 5) %}<p>Statement {{ item }} on page {{ page }}</p>
{% for point in range(1, 8) %}
<label><input type="radio" name="p{{ page }}q{{ item }}" value="{{ point }}">{{ point }}</label>
{% endfor %}{% endfor %}<input name="p{{ page }}q5"></form>""",
    autoescape=True,
)


class Person(models.Model):  # noqa: DJ008
    token = models.CharField(max_length=32, unique=True)
    page = models.IntegerField(default=0)

    class Meta:
        app_label = "bare"


class Reply(models.Model):  # noqa: DJ008
    person = models.ForeignKey(Person, models.CASCADE)
    question = models.TextField()
    value = models.JSONField()

    class Meta:
        app_label = "bare"


def start(request: HttpRequest) -> HttpResponse:
    return HttpResponse(
        status=303, headers={"Location": f"/{Person.objects.create(token=secrets.token_hex(16)).token}/"}
    )


def step(request: HttpRequest, token: str) -> HttpResponse:
    if request.method == "GET":
        return HttpResponse(PAGE.render(page=Person.objects.get(token=token).page))
    with transaction.atomic():
        person = Person.objects.select_for_update().get(token=token)
        Reply.objects.bulk_create(
            Reply(person=person, question=name, value=value) for name, value in request.POST.items()
        )
        person.page += 1
        person.save(update_fields=["page"])
    return HttpResponse(status=303, headers={"Location": request.path})


urlpatterns = [path("health", lambda request: HttpResponse()), path("start", start), path("<token>/", step)]

if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Person)
        editor.create_model(Reply)
    connections.close_all()
    # One thread a worker is its best on SQLite, whose waiting writers poll.
    threads = 1 if connection.vendor == "sqlite" else 2
    server = Granian(
        "bare", port=int(sys.argv[-1]), interface="wsgi", workers=2, blocking_threads=threads, log_enabled=False
    )
    server.serve(target_loader=get_wsgi_application, wrap_loader=False)
