"""highway-env's traffic on a straight road, computed on plain floats.

The library spends nearly all its time on numpy calls with single numbers, for the twenty cars that nobody controls.
This road moves them by the same models (IDM: Treiber and others, 2000; MOBIL: Kesting and others, 2007; a kinematic
bicycle) with the library's own constants. The scene, the controlled car, collisions and rewards remain the library's.
A test holds the two to the same trajectories.
"""

from bisect import bisect_left
from collections.abc import Callable
from math import asin, atan, cos, pi, sin, sqrt, tan
from typing import Any

from highway_env.road.lane import StraightLane
from highway_env.road.road import Road
from highway_env.utils import not_zero, wrap_to_pi
from highway_env.vehicle.behavior import IDMVehicle as Model

LANE_WIDTH = StraightLane.DEFAULT_WIDTH
# A car that is changing lanes counts as being in both.
LANE_REACH = LANE_WIDTH / 2 + 1
_BRAKING = 2 * sqrt(-Model.COMFORT_ACC_MAX * Model.COMFORT_ACC_MIN)


def _within(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


def _may_touch(a: Any, b: Any) -> bool:
    """False for cars that are far apart, or driving straight on in different lanes."""
    along, across = abs(a.position - b.position).tolist()
    return along < 20 and (across < 3.5 or abs(a.heading) + abs(b.heading) > 0.03)


class _Car:
    """A vehicle's state at the start of a frame."""

    __slots__ = ("heading", "lane", "speed", "vehicle", "x", "y")

    def __init__(self, vehicle: Any) -> None:
        self.vehicle = vehicle
        self.x, self.y = vehicle.position.tolist()
        self.heading, self.speed, self.lane = float(vehicle.heading), float(vehicle.speed), int(vehicle.lane_index[2])

    def wanted_gap(self, front: "_Car") -> float:
        closing = self.speed - front.speed * cos(front.heading - self.heading)
        return Model.DISTANCE_WANTED + self.speed * (Model.TIME_WANTED + closing / _BRAKING)

    def acceleration(self, front: "_Car | None", exponent: float) -> float:
        free = 1 - (max(self.speed, 0) / float(self.vehicle.target_speed)) ** exponent
        crowded = (self.wanted_gap(front) / not_zero(front.x - self.x)) ** 2 if front else 0
        return Model.COMFORT_ACC_MAX * (free - crowded)

    def steering(self, lane: int) -> float:
        speed = not_zero(self.speed)
        wanted = _within(asin(_within(Model.KP_LATERAL * (lane * LANE_WIDTH - self.y) / speed, 1)), pi / 4)
        turning = Model.KP_HEADING * wrap_to_pi(wanted - self.heading)
        slip = asin(_within(Model.LENGTH / 2 / speed * turning, 1))
        return _within(atan(2 * tan(slip)), Model.MAX_STEERING_ANGLE)


class QuickRoad(Road):
    """Parallel straight lanes along the x axis, where the first vehicle is the controlled one."""

    # Called after every frame.
    watcher: Callable[[], None] | None = None

    def __init__(self, road: Road) -> None:
        super().__init__(network=road.network, np_random=road.np_random)
        self._lanes = list(road.network.lanes_dict().items())

    def act(self) -> None:
        self.vehicles[0].act()
        cars = [_Car(vehicle) for vehicle in self.vehicles]
        in_order = sorted(cars, key=lambda car: car.x)
        self._queues = [
            [car for car in in_order if abs(car.y - lane * LANE_WIDTH) <= LANE_REACH]
            for lane in range(len(self._lanes))
        ]
        self._places = [[car.x for car in queue] for queue in self._queues]
        for car in cars[1:]:
            vehicle = car.vehicle
            if not vehicle.crashed:
                target = self._choose_lane(car, cars)
                vehicle.target_lane_index = self._lanes[target][0]
                acceleration = car.acceleration(self._around(car, car.lane)[1], vehicle.DELTA)
                if target != car.lane:
                    acceleration = min(acceleration, car.acceleration(self._around(car, target)[1], vehicle.DELTA))
                vehicle.action = {
                    "steering": car.steering(target),
                    "acceleration": _within(acceleration, Model.ACC_MAX),
                }

    def _around(self, car: _Car, lane: int) -> tuple[_Car | None, _Car | None]:
        """The cars behind and ahead of it in a lane."""
        queue, place = self._queues[lane], bisect_left(self._places[lane], car.x)
        ahead = place + 1 if place < len(queue) and queue[place] is car else place
        return queue[place - 1] if place else None, queue[ahead] if ahead < len(queue) else None

    def _choose_lane(self, car: _Car, cars: list[_Car]) -> int:
        vehicle = car.vehicle
        target = int(vehicle.target_lane_index[2])
        if target != car.lane:
            # It gives up if another car is moving into that lane just ahead.
            rivals = (c for c in cars if c is not car and c.lane != target == c.vehicle.target_lane_index[2])
            return car.lane if any(0 < rival.x - car.x < car.wanted_gap(rival) for rival in rivals) else target
        if vehicle.timer <= Model.LANE_CHANGE_DELAY:
            return target
        vehicle.timer = 0
        staying = car.acceleration(self._around(car, car.lane)[1], vehicle.DELTA)
        for lane in (car.lane - 1, car.lane + 1):
            if 0 <= lane < len(self._lanes) and abs(car.speed) >= 1:
                behind, ahead = self._around(car, lane)
                safe = not behind or behind.acceleration(car, vehicle.DELTA) >= -Model.LANE_CHANGE_MAX_BRAKING_IMPOSED
                if safe and car.acceleration(ahead, vehicle.DELTA) - staying >= Model.LANE_CHANGE_MIN_ACC_GAIN:
                    target = lane
        return target

    def step(self, dt: float) -> None:
        controlled, *others = self.vehicles
        controlled.step(dt)
        for vehicle in others:
            if vehicle.crashed or vehicle.impact is not None:
                vehicle.step(dt)
            else:
                self._move(vehicle, dt)
            if _may_touch(controlled, vehicle):
                controlled.handle_collisions(vehicle, dt)
        if self.watcher:
            self.watcher()

    def _move(self, vehicle: Any, dt: float) -> None:
        (x, y), speed, heading = vehicle.position.tolist(), float(vehicle.speed), vehicle.heading
        slip = atan(tan(vehicle.action["steering"]) / 2)
        vehicle.position[0] = x + speed * cos(heading + slip) * dt
        vehicle.position[1] = y = y + speed * sin(heading + slip) * dt
        vehicle.heading = heading + speed * sin(slip) / (Model.LENGTH / 2) * dt
        vehicle.speed = speed + vehicle.action["acceleration"] * dt
        vehicle.timer += dt
        vehicle.lane_index, vehicle.lane = self._lanes[min(max(round(y / LANE_WIDTH), 0), len(self._lanes) - 1)]
