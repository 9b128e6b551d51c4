from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from explainers.agents.runs import Record, Run, Settings, configure
from explainers.errors import InputError


def train(
    environment: str,
    algorithm: str,
    folder: str | Path,
    *,
    episodes: int | None = None,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    environment_options: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> Run:
    """Trains an agent into a folder. After a KeyboardInterrupt, the same call goes on where it stopped."""
    from tqdm import tqdm

    from explainers.agents.curve import draw_curve
    from explainers.agents.job import CHECKPOINT, Job

    learner = configure(algorithm, options or {})
    if learner.needs_torch and not find_spec("torch"):
        raise InputError(f"training with {algorithm} needs torch. Install it with: pip install 'studyplatform[train]'")
    settings = Settings(
        environment=environment,
        environment_options=dict(environment_options or {}),
        algorithm=algorithm,
        options=learner.model_dump(mode="json"),
        episodes=learner.default_episodes if episodes is None else episodes,
        seed=seed,
    )
    run = Run(Path(folder), Record(format=1, kind="run", settings=settings))
    with run.environment() as env:
        run.folder.mkdir(parents=True, exist_ok=True)
        with tqdm(total=settings.episodes, unit=" episodes", disable=not progress, delay=1, mininterval=1) as bar:
            job = Job(run, env, bar)
            job.save_record()
            with _on_stop(job.stop):
                results = learner.train(job)
        draw_curve(job.curve, f"{algorithm} on {environment}", run.folder / "curve.png")
        record = job.save_record(finished=True, results=dict(results))
        (run.folder / CHECKPOINT).unlink(missing_ok=True)
    return Run(run.folder, record)


@contextmanager
def _on_stop(handler: Callable[..., None]) -> Iterator[None]:
    # Only the main thread may handle signals.
    signals = [signal.SIGINT, signal.SIGTERM] if threading.current_thread() is threading.main_thread() else []
    before = {number: signal.signal(number, handler) for number in signals}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
