"""The load test's study in oTree: consent, then ten pages of four ratings and a number, three with a time limit."""

from itertools import cycle

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets


class C(BaseConstants):
    NAME_IN_URL = "load"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    condition = models.StringField()
    consent = models.StringField(choices=["yes", "no"], widget=widgets.RadioSelect)
    for _page in range(1, 11):
        for _item in range(1, 5):
            locals()[f"p{_page}q{_item}"] = models.IntegerField(
                label=f"Statement {_item} on page {_page}",
                choices=list(range(1, 8)),
                widget=widgets.RadioSelectHorizontal,
            )
        locals()[f"p{_page}q5"] = models.FloatField(label="Your estimate", min=0, max=100000)
    del _page, _item


def creating_session(subsession: Subsession) -> None:
    for player, condition in zip(subsession.get_players(), cycle(["control", "treatment"])):
        player.condition = condition


def _page(name: str, fields: list[str], limit: int | None = None) -> type:
    own = {"form_model": "player", "form_fields": fields, "timeout_seconds": limit, "template_name": "load/Page.html"}
    return type(name, (Page,), {"__module__": __name__, **own})


page_sequence = [
    _page("Consent", ["consent"]),
    *(_page(f"P{n}", [f"p{n}q{item}" for item in range(1, 6)], 1800 if n in (4, 5, 6) else None) for n in range(1, 11)),
]
