"""Tug of War's states and actions as files hold them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from explainers.search import rules

Count = Annotated[int, Field(ge=0, le=99_999)]
# Marines, banelings and immortals.
Counts = Annotated[list[Count], Field(min_length=len(rules.TROOPS), max_length=len(rules.TROOPS))]


class Data(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Lane(Data):
    nexus: int = Field(ge=0, le=rules.NEXUS_HEALTH)
    buildings: Counts
    # By cell, from the owner's nexus outwards.
    troops: list[Counts] = Field(min_length=rules.CELLS, max_length=rules.CELLS)

    def total(self, kind: int) -> int:
        return sum(cell[kind] for cell in self.troops)


class Side(Data):
    minerals: Count
    pylons: int = Field(ge=0, le=len(rules.PYLON_COSTS))
    top: Lane
    bottom: Lane


class State(Data):
    # The round that is about to be played.
    round: int = Field(ge=1, le=rules.ROUNDS + 1)
    friendly: Side
    enemy: Side

    def side(self, player: str) -> Side:
        return getattr(self, player)

    def lane(self, player: str, lane: str) -> Lane:
        return getattr(self.side(player), lane)

    def ending(self) -> int | None:
        """Its place in `rules.ENDINGS`, if the game is over."""
        nexuses = [
            (self.lane(player, lane).nexus, self.side(player).top.nexus + self.side(player).bottom.nexus)
            for player in rules.PLAYERS
            for lane in rules.LANES
        ]
        standing = min(nexuses)[0] > 0
        return None if standing and self.round <= rules.ROUNDS else 2 * nexuses.index(min(nexuses)) + standing


class Purchase(Data):
    lane: Literal["top", "bottom"] = "top"
    buildings: Counts = [0, 0, 0]
    pylon: bool = False

    def built(self, lane: str) -> list[int]:
        return self.buildings if lane == self.lane else [0] * len(rules.TROOPS)

    def price(self, pylons: int) -> int:
        """For a player who has that many. A fourth pylon costs more than anyone can hold."""
        pylon = (*rules.PYLON_COSTS, rules.MOST_MINERALS + 1)[pylons] * self.pylon
        return pylon + sum(count * cost for count, cost in zip(self.buildings, rules.BUILDING_COSTS, strict=True))
