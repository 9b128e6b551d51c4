"""The numbers of Tug of War (Khanna and others, 2022). Plain Python, so that pages can be built without numpy.

The economy is the authors'. Their combat was StarCraft's, so its figures here are this project's own.
"""

ROUNDS = 40
PLAYERS = ("friendly", "enemy")
LANES = ("top", "bottom")
TROOPS = ("marines", "banelings", "immortals")
CELLS = 4

FIRST_MINERALS = 150
INCOME = 100
PYLON_INCOME = 75
MOST_MINERALS = 1500
BUILDING_COSTS = (50, 75, 200)
PYLON_COSTS = (300, 400, 500)
NEXUS_HEALTH = 2000

# In each beat of a round, a troop fights, or strikes the nexus, or walks one cell.
BEATS = 3
# A troop's health is its building's cost. In a beat it deals this share of that, by attacker (row) and target.
FORCE = ((0.5, 0.25, 1.0), (1.0, 0.5, 0.25), (0.25, 1.0, 0.5))
# A troop that reaches the nexus strikes it once and is spent.
NEXUS_DAMAGE = (10, 15, 50)

# The eight ways that a game ends: whose nexus, in which lane, and how. The friendly player wins in the last four.
ENDINGS = tuple((player, lane, how) for player in PLAYERS for lane in LANES for how in ("destroyed", "weakest"))
