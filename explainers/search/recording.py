"""From the game's arrays to the files' states, games and trees, and back."""

from typing import Any

import numpy as np

from explainers.search import game, rules
from explainers.search.files import Game, GameTree, Round
from explainers.search.minimax import Level
from explainers.search.networks import win_chance
from explainers.search.positions import Purchase, State


def state_of(row: np.ndarray) -> State:
    view = game.View(row[None])
    sides: dict[str, Any] = {}
    for p, player in enumerate(rules.PLAYERS):
        sides[player] = {"minerals": int(view.minerals[0, p]), "pylons": int(view.pylons[0, p])}
        for index, lane in enumerate(rules.LANES):
            parts = {"nexus": view.nexus, "buildings": view.buildings, "troops": view.troops}
            sides[player][lane] = {name: values[0, p, index].tolist() for name, values in parts.items()}
    return State(round=int(row[0]), **sides)


def row_of(state: State) -> np.ndarray:
    row = [state.round]
    for side in (state.friendly, state.enemy):
        row += [side.minerals, side.pylons]
        for lane in (side.top, side.bottom):
            row += [lane.nexus, *lane.buildings, *(count for cell in lane.troops for count in cell)]
    return np.array(row, np.int32)


def purchase_of(action: int) -> Purchase:
    lane, *buildings, pylon = game.ACTIONS[action].tolist()
    return Purchase(lane="bottom" if lane else "top", buildings=buildings, pylon=bool(pylon))


def action_of(purchase: Purchase) -> int:
    lane = rules.LANES.index(purchase.lane) * any(purchase.buildings)
    return int(np.equal(game.ACTIONS, [lane, *purchase.buildings, purchase.pylon]).all(1).argmax())


def game_of(actions: np.ndarray, note: str) -> Game:
    """The game in which the players took these actions, a row a round."""
    states, rounds = game.start(1), []
    for action, reply in actions[:, :, None]:
        moments = [state_of(game.step(states, action, reply, beats)[0]) for beats in range(rules.BEATS)]
        for moment in moments:
            moment.round -= 1
        bought = {"action": purchase_of(action[0]), "reply": purchase_of(reply[0])}
        rounds.append(Round(state=state_of(states[0]), moments=moments, **bought))
        states = game.step(states, action, reply)
    return Game(format=1, kind="tug_of_war_game", note=note, rounds=rounds, end=state_of(states[0]))


def tree_of(state: np.ndarray, levels: list[Level]) -> GameTree:
    """Each own action that was searched, with the enemy's best reply to it."""

    def lines(depth: int, parent: int) -> list[dict[str, Any]]:
        level, nodes = levels[depth], []
        for row in level.lines(np.array([parent]))[0]:
            if row >= 0:
                node = {"action": purchase_of(level.actions[row]), "reply": purchase_of(level.replies[row])}
                node_state = state_of(level.states[row])
                below = lines(depth + 1, row) if depth + 1 < len(levels) else []
                outcome = level.outcomes[row]
                value = {"win": round(float(win_chance(outcome)), 4), "outcome": outcome.round(4).tolist()}
                nodes.append({**node, "state": node_state, **({"branches": below} if below else value)})
        return nodes

    rows = [row | {"rank": rank} for rank, row in enumerate(lines(0, 0), 1)]
    head = {"format": 1, "kind": "search_tree", "game": "tug_of_war", "searched": len(rows)}
    return GameTree.model_validate(head | {"state": state_of(state), "rows": rows})
