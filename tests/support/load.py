"""Participants who keep answering through a fault, and remember what the server acknowledged."""

import itertools
import re
import threading
import time
from contextlib import contextmanager

import httpx

PAGES = 4
STUDY = """
format: 1
slug: load
title: Load
factors: {group: [a, b]}
flow:
  - {id: consent, kind: consent, text: Terms}
  - id: p
    kind: page
    repeat: {rows: [{n: 1}, {n: 2}, {n: 3}, {n: 4}]}
    questions: [{id: said, type: text, prompt: Say}, {id: rated, type: likert, prompt: Rate}]
"""


class Load:
    def __init__(self, urls):
        # By the participant's number, what was posted to each step until the server said that it was stored.
        self.acknowledged, self.errors, self.faults = [], [], 0
        self.hurry = threading.Event()
        self.urls, self.stopping, self.numbers = itertools.cycle(urls), threading.Event(), itertools.count()

    def request(self, client, path, fields=None):
        """Tries again, as the page's script does, and never on the same node if there are several."""
        deadline = time.monotonic() + 240
        while time.monotonic() < deadline:
            try:
                response = client.request("POST" if fields else "GET", next(self.urls) + path, data=fields)
                if response.status_code < 500:
                    assert response.status_code == (303 if fields else 200), response.text
                    return response
            except httpx.TransportError:
                pass
            self.faults += 1
            time.sleep(0.25)
        raise TimeoutError(path)

    def take_part(self, client):
        number = next(self.numbers)
        ticket = re.search(r'name="_ticket" value="([^"]+)"', self.request(client, "/s/load/").text)[1]
        home = self.request(client, "/s/load/", {"_ticket": ticket, "consent": "yes"}).headers["Location"]
        for page in range(1, PAGES + 1):
            # An acknowledged step that came back would have been lost.
            assert f'data-step="p.{page}"' in self.request(client, home).text
            self.request(client, f"{home}?step=p.{page}", {"said": f"person {number} page {page}", "rated": page})
            self.acknowledged.append(f"person {number} page {page}")
            # They think, unless the test is waiting for them, so that the rest of it gets its share of the cores.
            self.hurry.wait(0.5)
        assert 'data-outcome="completed"' in self.request(client, home).text

    def run(self):
        try:
            with httpx.Client(timeout=60, trust_env=False, verify=False) as client:
                while not self.stopping.is_set():
                    self.take_part(client)
        except BaseException as error:
            self.errors.append(error)

    def until(self, reached):
        deadline = time.monotonic() + 240
        while not reached():
            assert not self.errors and time.monotonic() < deadline, self.errors
            time.sleep(0.01)

    def more(self, pages=10):
        goal = len(self.acknowledged) + pages
        self.hurry.set()
        self.until(lambda: len(self.acknowledged) >= goal)
        self.hurry.clear()

    def check(self, installation):
        """Every acknowledged answer is stored once, and everyone who began has finished."""
        tables = installation.export("load")
        said = [row["value"] for row in tables["answers"] if row["question"] == "said"]
        assert sorted(said) == sorted(self.acknowledged)
        assert len(tables["participants"]) == len(said) / PAGES and len(tables["answers"]) == 2.25 * len(said)
        assert {row["status"] for row in tables["participants"]} == {"completed"}
        groups = [row["group"] for row in tables["participants"]]
        assert abs(groups.count("a") - groups.count("b")) <= 1


@contextmanager
def under_load(*servers, people=6):
    load = Load([server.url for server in servers])
    threads = [threading.Thread(target=load.run, daemon=True) for _ in range(people)]
    for thread in threads:
        thread.start()
    try:
        load.more()
        yield load
        load.more()
    finally:
        load.stopping.set()
        load.hurry.set()
    for thread in threads:
        thread.join()
    assert load.errors == []
