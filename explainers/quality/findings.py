"""What the monitor found, its likely cause and a remedy: the rules of Pahl and Barzegar's section 7.3."""

from dataclasses import dataclass

ADVICE = {
    "check_network": "Check the local network between the sensors and the controller.",
    "check_link": "Check the link that these sensors share.",
    "replace_sensor": "Check the sensor, and replace it if it is faulty. Do not learn from its readings meanwhile.",
    "hold_last": "Bridge the gaps with the last reading, and check the sensor's power and sampling.",
    "explore": "Let the agent go on learning, with more exploration: it meets states that were rare before.",
    "retrain": "Train the agent again: the same states now earn less.",
    "watch": "Keep watching, and learn a new reference if the change is wanted: the reward has not fallen.",
}


@dataclass(frozen=True)
class Finding:
    # "incompleteness", "incorrectness" or "drift".
    kind: str
    # "random" or "clustered"; None for a drift.
    pattern: str | None
    # Steps are counted from 0.
    first_step: int
    last_step: int
    sensors: list[str]
    # The share of the steps with a missing, a wrong or (in a drift) an unusual reading.
    share: float
    # Of wrong readings: "slight", "extreme" or "impossible".
    degree: str | None
    # The mean reward of a step, less the reference's; and whether performance changed beyond the usual variation.
    reward_change: float | None
    performance_changed: bool
    cause: str
    remedy: str
    advice: str


def diagnose(kind: str, clustered: bool, together: bool, performance_changed: bool) -> tuple[str, str]:
    """An anomaly's cause and remedy. `together` means that several sensors failed at the same steps."""
    if kind == "incompleteness":
        # Rule (ii). The paper has none for scattered gaps.
        return ("network_fault", "check_network") if clustered else ("sensor_dropout", "hold_last")
    # Rule (iii) sets communication faults against faulty single sensors. Otherwise rule (i) blames the sensor.
    if together and (clustered or not performance_changed):
        return "communication_fault", "check_link"
    return "sensor_fault", "replace_sensor"
