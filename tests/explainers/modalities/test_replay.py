import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers.drives import read_drives
from explainers.errors import InputError
from explainers.extension import Source
from explainers.modalities.replay import Replay
from explainers.standalone import page as standalone


@pytest.fixture(scope="module")
def shipped(examples):
    return json.loads((examples / "policy-modalities/drives.json").read_text())


def only(shipped, name):
    return json.loads(json.dumps(shipped | {"drives": {name: shipped["drives"][name]}}))


def source(document, words=None):
    return Source("drives.json", lambda name: json.dumps(document).encode(), {**Replay.words, **(words or {})})


@settings(max_examples=15)
@given(start=st.integers(0, 50), length=st.integers(1, 9))
def test_nothing_after_a_clips_end_changes_what_is_sent(shipped, start, length):
    end, replay = start + length, Replay(drive="crash", start=start, end=start + length)
    other = only(shipped, "crash")
    drive = other["drives"]["crash"]
    drive |= {"ending": "finish", "seed": 99}
    drive["frames"][end * 5 + 1 :] = [[[0, 1, 2, 3]]] * ((60 - end) * 5)
    drive["steps"][end] |= {"action": "Keep going", "possible": False}
    drive["steps"][end + 1 :] = [{"state": [0] * 5, "action": "Keep going"}] * (59 - end)
    built = replay.build(source(only(shipped, "crash")))
    assert built == replay.build(source(other))
    assert built.private is None
    # The control: the clip's own last frame does count.
    drive["frames"][end * 5] = [[0, 1, 2, 3]]
    assert built != replay.build(source(other))


def test_a_clip_holds_its_frames_readings_and_actions(shipped):
    drive = shipped["drives"]["finish"]
    clip = Replay(drive="finish", start=10, end=18).explain(source(shipped))
    assert [frame[0][2] for frame in clip["frames"]] == [frame[0][2] for frame in drive["frames"][50:91]]
    assert clip["readings"] == [step["state"] for step in drive["steps"][10:19]]
    assert clip["actions"] == [step["action"] for step in drive["steps"][10:18]]
    assert clip["ending"] == "cut"


def test_readings_and_actions_that_are_off_are_not_sent(shipped):
    html = Replay(drive="finish", end=8, readings=False, actions=False).build(source(shipped)).html
    assert not [name for name in ["Gap ahead", *shipped["actions"]] if name in html]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drive": "finnish"}, "unknown drive 'finnish'. Did you mean 'finish'"),
        ({"drive": "finish", "end": 61}, "finish lasts 60 s, so it has no part from 0 s to 61 s"),
        ({"drive": "finish", "start": 9, "end": 9}, "no part from 9 s to 9 s"),
    ],
)
def test_a_part_that_does_not_exist_is_named(shipped, options, message):
    with pytest.raises(InputError, match=message):
        Replay(**options).build(source(shipped))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file, drive: file.update(kind="tree"), "kind: expected 'drives'"),
        (lambda file, drive: file.update(format=2), "format: Input should be 1"),
        (lambda file, drive: drive["frames"].pop(), "drives.crash: 60 steps need 301 frames, not 300"),
        (lambda file, drive: drive["frames"][3].clear(), "drives.crash.frames.3: List should have at least 1"),
        (lambda file, drive: drive["steps"][2].update(action="Fly"), "drives.crash.steps.2: unknown action 'Fly'"),
        (lambda file, drive: drive["steps"][2]["state"].pop(), "drives.crash.steps.2.state: needs 5 values"),
        (lambda file, drive: drive["steps"][2].update(state=[float("nan")] * 5), "steps.2.state.0.*finite"),
    ],
)
def test_a_damaged_file_is_refused_with_the_place(shipped, damage, message):
    file = only(shipped, "crash")
    damage(file, file["drives"]["crash"])
    with pytest.raises(InputError, match=message):
        read_drives(json.dumps(file).encode())


@pytest.mark.parametrize("data", [b"", b"\xff\x00\xfe", b"[" * 100_000], ids=["empty", "binary", "deep"])
def test_what_is_not_json_is_refused(data):
    with pytest.raises(InputError, match="not valid JSON"):
        read_drives(data)


@pytest.mark.browser
@pytest.mark.parametrize(
    ("drive", "width", "ending"), [("finish", 1280, "reached the finish"), ("crash", 390, "crashed")]
)
def test_it_plays_by_keyboard_to_its_ending(page, axe, shipped, drive, width, ending):
    page.set_viewport_size({"width": width, "height": 800})
    page.clock.install()
    page.set_content(standalone(Replay(drive=drive, start=56), source(shipped), "Replay"))
    steps, button = shipped["drives"][drive]["steps"], page.get_by_role("button")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert page.locator("dd span").all_inner_texts() == [str(value) for value in steps[57]["state"]]
    assert page.get_by_role("slider").get_attribute("aria-valuetext").endswith(steps[57]["action"])
    assert not page.locator(".replay-crash").is_visible()
    page.keyboard.press("Enter")
    assert button.inner_text() == "Pause"
    page.clock.run_for(3500)
    assert (button.inner_text(), page.get_by_role("status").inner_text()) == ("Play again", f"The car {ending}.")
    assert page.locator(f".replay-{drive}").bounding_box()["y"] == pytest.approx(
        page.locator(".replay-road .replay-ours").bounding_box()["y"], abs=30
    )
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert axe(page) == []


@pytest.mark.browser
def test_cars_are_drawn_where_the_readings_say(page, shipped):
    steps = shipped["drives"]["finish"]["steps"]
    second = next(n for n in range(3, 60) if 15 < steps[n]["state"][0] < 60 and "Move" not in str(steps[n - 3 : n]))
    page.set_content(standalone(Replay(drive="finish", end=second), source(shipped), "Replay"))
    page.get_by_role("slider").press("End")
    ours, *others = (car.bounding_box() for car in page.locator(".replay-road .replay-body").all()[::-1])
    ahead = max(car["y"] + car["height"] for car in others if abs(car["x"] - ours["x"]) < 20 and car["y"] < ours["y"])
    zero, ten = (page.locator(".replay-road text").nth(n).bounding_box()["y"] for n in (0, 1))
    assert (ours["y"] - ahead) / (zero - ten) * 10 == pytest.approx(steps[second]["state"][0], abs=1)


@pytest.mark.browser
def test_every_word_can_be_replaced_and_stays_text(page, shipped):
    words = dict.fromkeys(Replay.words, "<'\"&>")
    page.set_content(standalone(Replay(drive="finish", end=2), source(shipped, words), "·"))
    page.evaluate("document.querySelector('noscript').remove()")
    for key in ("Home", "Enter", "End"):
        page.get_by_role("slider").press(key)
        spoken = page.evaluate(
            """() => [document.querySelector("main").textContent, ...[...document.querySelectorAll("main *")]
                .flatMap((node) => [node.getAttribute("aria-label"), node.getAttribute("aria-valuetext")])].join("")"""
        )
        assert "<'\"&>" in spoken
        assert not [letter for letter in spoken if letter.isalpha()]
