"""Players, and games between them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explainers.search import game, rules
from explainers.search.minimax import decide
from explainers.search.networks import Networks

# From states, as the player sees them, to an action for each.
Player = Callable[[np.ndarray], np.ndarray]
# Neither the game nor the agent has chance in it. Without random first rounds, all their games would be the same one.
OPENING_ROUNDS = 2


def searching(networks: Networks) -> Player:
    return lambda states: np.array([decide(networks, state) for state in states])


def ranking(networks: Networks) -> Player:
    return lambda states: networks.rank(states).argmax(1)


def at_random(random: np.random.Generator) -> Player:
    return lambda states: game.random_actions(states, random)


@dataclass(frozen=True)
class Games:
    """By round and game. A game's last state is repeated after its end."""

    states: np.ndarray
    # The first player's, then the second's.
    actions: np.ndarray
    lengths: np.ndarray

    @property
    def endings(self) -> np.ndarray:
        return game.endings(self.states[-1])


def play(first: Player, second: Player, states: np.ndarray, rounds: int = rules.ROUNDS) -> Games:
    history, lengths = [states], np.zeros(len(states), int)
    moves: list[np.ndarray] = []
    while len(moves) < rounds and (going := game.endings(states) < 0).any():
        now, actions = states[going], np.zeros((len(states), 2), int)
        actions[going, 0], actions[going, 1] = first(now), second(game.turned(now))
        states = states.copy()
        states[going] = game.step(now, *actions[going].T)
        history.append(states)
        moves.append(actions)
        lengths += going
    return Games(np.array(history), np.array(moves), lengths)


def openings(games: int, random: np.random.Generator) -> Games:
    return play(at_random(random), at_random(random), game.start(games), OPENING_ROUNDS)


def wins(player: Player, opponent: Player, pairs: int, random: np.random.Generator) -> int:
    """The games that `player` wins when each of `pairs` random openings is played from both sides."""
    states = openings(pairs, random).states[-1]
    return int((play(player, opponent, states).endings >= 4).sum() + (play(opponent, player, states).endings < 4).sum())
