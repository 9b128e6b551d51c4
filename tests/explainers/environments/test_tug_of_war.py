import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import explainers.environments  # noqa: F401
from explainers.search import game, matches, rules
from explainers.search.positions import Purchase
from explainers.search.recording import action_of, purchase_of, row_of, state_of

ID = "studyplatform/TugOfWar-v0"


@pytest.fixture(scope="module")
def played():
    player = matches.at_random(np.random.default_rng(0))
    games = matches.play(player, player, game.start(60))
    going = np.arange(len(games.actions))[:, None] < games.lengths
    return games, games.states[:-1][going], games.actions[going]


def test_it_keeps_gymnasiums_contract():
    check_env(gymnasium.make(ID).unwrapped, skip_render_check=True)


def test_the_economy_by_hand():
    env = gymnasium.make(ID, opponent="idle")
    env.reset(seed=0)
    pylon, nothing = Purchase(pylon=True), Purchase()
    purse = []
    for bought in (pylon, nothing, pylon, nothing, Purchase(lane="bottom", buildings=[1, 2, 1]), *[nothing] * 9):
        state = state_of(env.step(action_of(bought))[0])
        purse.append(state.friendly.minerals)
    # The first pylon is unaffordable, and buys nothing. The second try costs 300, and earns 75 from that round on.
    assert purse[:6] == [250, 350, 225, 400, 175, 350] and purse[-1] == state.enemy.minerals == 1500
    assert (state.friendly.pylons, state.friendly.top.buildings, state.friendly.bottom.buildings) == (
        1,
        [0] * 3,
        [1, 2, 1],
    )
    # Each wave strikes in the round after it was sent: nine of them, with 10 + 2 × 15 + 50 each.
    assert (state.enemy.top.nexus, state.enemy.bottom.nexus) == (2000, 2000 - 9 * 90)


def test_the_mask_holds_what_can_be_paid_for():
    env = gymnasium.make(ID)
    offered = [purchase_of(action) for action in np.flatnonzero(env.reset(seed=0)[1]["action_mask"])]
    affordable = [[1, 0, 0], [2, 0, 0], [3, 0, 0], [0, 1, 0], [0, 2, 0], [1, 1, 0]]
    expected = [("top", [0, 0, 0]), *((lane, buildings) for lane in rules.LANES for buildings in affordable)]
    assert sorted((one.lane, one.buildings) for one in offered) == sorted(expected)
    with pytest.raises(ValueError, match="an action is a whole number"):
        env.step(-1)


@pytest.mark.parametrize(("strong", "weak"), [(0, 2), (2, 1), (1, 0)])
def test_each_troop_beats_the_next_at_equal_cost(strong, weak):
    states = game.start(1)
    for player, kind in enumerate((strong, weak)):
        game.View(states).buildings[0, player, 0, kind] = 600 // rules.BUILDING_COSTS[kind]
    games = matches.play(*[lambda states: np.zeros(len(states), int)] * 2, states)
    assert rules.ENDINGS[games.endings[0]] == ("enemy", "top", "destroyed")
    assert state_of(games.states[-1, 0]).friendly.top.nexus == 2000


def test_sides_and_lanes_are_alike_and_games_apart(played):
    _, states, actions = played
    after = game.step(states, *actions.T)
    assert (game.turned(game.step(game.turned(states), *actions.T[::-1])) == after).all()
    assert all((game.step(states[[i]], *actions[[i]].T)[0] == after[i]).all() for i in range(0, len(states), 37))
    idle = np.zeros(len(states), int)
    assert (game.mirrored(game.step(game.mirrored(states), idle, idle)) == game.step(states, idle, idle)).all()
    emptied = states.copy()
    game.View(emptied).troops[:, :, 1] = game.View(emptied).buildings[:, :, 1] = 0
    other, same = game.View(game.step(emptied, *actions.T)), game.View(after)
    assert (other.troops[:, :, 0] == same.troops[:, :, 0]).all() and (other.nexus[..., 0] == same.nexus[..., 0]).all()


def test_games_end_in_all_eight_ways_and_files_agree(played):
    games, states, _ = played
    ends = np.concatenate([games.states[-1], game.turned(games.states[-1]), game.mirrored(games.states[-1])])
    assert set(game.endings(ends)) == set(range(8)) and games.lengths.max() == 40
    for row in [*ends, *states[::50]]:
        state, ending = state_of(row), game.endings(row[None])[0]
        assert (row_of(state) == row).all() and state.ending() == (None if ending < 0 else ending)
        if ending >= 0:
            player, lane, how = rules.ENDINGS[ending]
            assert state.lane(player, lane).nexus == game.View(row[None]).nexus.min()
            assert (how == "destroyed") == (state.lane(player, lane).nexus == 0)


def test_a_win_is_rewarded_once():
    env, rewards, over = gymnasium.make(ID, opponent="idle"), [], False
    env.reset(seed=0)
    while not over:
        _, reward, over, _, info = env.step(action_of(Purchase(buildings=[2, 0, 0])))
        rewards.append(reward)
    assert rewards[-1] == 1 and not any(rewards[:-1]) and info["ending"] == "enemy top destroyed"
