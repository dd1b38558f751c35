"""Runs the sweep, and so knows which queues are served and whether Redis has kept its data."""

import asyncio
import logging

from redis import RedisError

from rolljudge.errors import NO_JUDGE, InvalidInput, Unavailable
from rolljudge.settings import Settings
from rolljudge.store.cluster import Cluster
from rolljudge.work.base import Queue
from rolljudge_api.tickets import Tickets

log = logging.getLogger(__name__)

# Retries and webhooks wait for a sweep, so this bounds their delay.
_SWEEP_SECONDS = 0.2
NOT_STOCKED = "The tasks are being loaded into Redis. Try again shortly."
_NO_SANDBOX = "This server runs no code. Start it without --sandbox none, or add `rolljudge worker sandbox`."


class Sweeper:
    def __init__(self, settings: Settings, cluster: Cluster, tickets: Tickets) -> None:
        self._cluster = cluster
        self._tickets = tickets
        self._configured: set[Queue] = set()
        if settings.sandbox != "none":
            self._configured.add("sandbox")
        if settings.chosen_judge:
            self._configured.add("judge")
        self.born: str | None = None
        self.stocked_at: str | None = None
        """What `born` was when this process put its tasks into Redis."""
        self.served = self._configured
        """Queues that this process was told of, or that have had a worker lately."""

    @property
    def is_stocked(self) -> bool:
        return self.born is not None and self.born == self.stocked_at

    async def require_stock(self, stocked_at: str | None) -> None:
        """Before a task is called unknown, as Redis may have been empty. Pass `stocked_at` from before the look."""
        await self.sweep()
        if self.born != stocked_at:
            raise Unavailable("tasks_loading", NOT_STOCKED)

    def require(self, needs: tuple[Queue, ...]) -> None:
        for queue in needs:
            if queue not in self.served:
                raise InvalidInput(f"no_{queue}", NO_JUDGE if queue == "judge" else _NO_SANDBOX)

    async def sweep(self) -> None:
        sweep = await self._cluster.sweep()
        self.born = sweep.born
        self._tickets.send(sweep.tickets)
        self.served = self._configured | sweep.served

    async def sweep_for_ever(self) -> None:
        failing = False
        while True:
            try:
                await self.sweep()
                failing = False
            except RedisError as error:
                if not failing:
                    log.warning("Cannot sweep: %s", error)
                failing = True
            await asyncio.sleep(_SWEEP_SECONDS)
