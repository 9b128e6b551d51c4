import json

import pytest
from bs4 import BeautifulSoup

from explainers.errors import InputError
from explainers.extension import Source
from explainers.modalities import modalities
from explainers.search import checker
from explainers.search.files import read_search_tree
from explainers.standalone import default_words


def build(modality, data, **options):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return modalities()[modality](**options).build(Source("asset.json", lambda _: data, default_words()))


def other_game(count):
    def leaf(number):
        return {"action": f"<i>Move {number}</i>", "state": {"Material": number}, "win": 0.6, "outcome": [0.6, 0.4]}

    endings = [{"name": "Mate", "win": True}, {"name": "Mated", "win": False}]
    rows = [
        leaf(n) | {"reply": "Castle", "branches": [leaf(100 * n + b) for b in range(4 * (n > 1))]}
        for n in range(1, count + 1)
    ]
    return {"format": 1, "kind": "search_tree", "endings": endings, "state": {"Material": 0}, "rows": rows}


@pytest.mark.parametrize(("count", "ranks"), [(20, [1, 2, 10, 19, 20]), (7, [1, 2, 4, 6, 7]), (3, [1, 2, 3]), (1, [1])])
def test_another_agents_tree_shows_the_best_the_median_and_the_worst(count, ranks):
    built = build("search_tree", other_game(count))
    soup = BeautifulSoup(built.html, "html.parser")
    assert list(built.rows) == [f"Row {rank}" for rank in ranks]
    assert [one["data-part"] for one in soup.select("[data-part]")] == list(built.parts)
    assert built.rows["Row 1"] == ["1.actions", "1.state", "1.outcome"] and not soup.select("i")
    shown = {f"<i>Move {n}</i>" for rank in ranks for n in (rank, *range(100 * rank, 100 * rank + 3 * (rank > 1)))}
    assert {one.contents[-1] for one in soup.select(".action.friendly")} == shown
    assert checker.faults(read_search_tree(json.dumps(other_game(count)).encode())) == []


def test_the_page_shows_the_files_figures(examples):
    data = (examples / "aar-ai" / "practice.tree.json").read_bytes()
    soup, leaf = (
        BeautifulSoup(build("search_tree", data).html, "html.parser"),
        json.loads(data)["rows"][1]["branches"][1],
    )
    outcome = soup.select_one('[data-part="2B.outcome"]')
    assert outcome.b.text == f"{round(100 * leaf['win'])}%"
    assert [int(bar["width"]) for bar in outcome.select("rect")] == [
        round(100 * p) for p in leaf["outcome"][4:] + leaf["outcome"][:4]
    ]
    for lane, drawn in zip(("top", "bottom"), soup.select('[data-part="2B.state"] svg > g[transform]'), strict=True):
        for player in ("friendly", "enemy"):
            own = leaf["state"][player][lane]
            troops = [count for cell in own["troops"] for count in cell if count]
            assert sorted(int(t.text) for t in drawn.select(f".{player} text")) == sorted(
                [own["nexus"], *own["buildings"], *troops]
            )


def set_at(tree, path, value):
    *way, last = path
    for key in way:
        tree = tree[key]
    tree.pop(last) if value is ... else tree.__setitem__(last, value)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["rows", 1, "branches", 2, "state", "enemy", "top", "nexus"], -5, r"node 2C, state.enemy.top.nexus: .* 0"),
        (["rows", 1, "branches", 0, "outcome"], [1], "node 2A: `outcome` has 1 chances, for 8 endings"),
        (["rows", 0, "branches", 1, "win"], ..., "node 1B: .* needs `win`"),
        (["rows", 0, "branches", 1, "win"], 76, "node 1B, win: .* 1"),
        (["rows", 0, "branches", 1], "x", "node 1B: must be an object"),
        (["rows", 0, "children"], [], "node 1, children: is an unknown key"),
        (["rows", 1, "reply"], ..., "node 2: needs the enemy's `reply`"),
        (["rows", 2, "rank"], 2, "row 3 of the file: .* ranks must rise"),
        (["state"], ..., "state: is missing"),
        (["kind"], "tree", 'must be a JSON object with "kind": "search_tree"'),
    ],
)
def test_a_malformed_tree_is_refused_with_its_node(examples, path, value, message):
    tree = json.loads((examples / "aar-ai" / "practice.tree.json").read_text())
    set_at(tree, path, value)
    with pytest.raises(InputError, match=f"^asset.json: {message}"):
        build("search_tree", tree)


def test_a_replay_holds_nothing_from_after_its_end(examples):
    played = json.loads((examples / "aar-ai" / "game.json").read_text())
    before = build("game_replay", played, start=3, end=8)
    played["rounds"][7] |= {"action": {"buildings": [7, 7, 7]}, "moments": []}
    assert build("game_replay", played, start=3, end=8) == before
    assert "+7" in build("game_replay", played, start=3, end=9).html
    with pytest.raises(InputError, match="so it has no 3 to 99"):
        build("game_replay", played, start=3, end=99)
