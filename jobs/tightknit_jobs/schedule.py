"""When a job is due: a cron expression in a named time zone."""

from datetime import UTC, datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import model_validator

from tightknit.declared import Options


class Schedule(Options):
    """As in Debian's cron, a fixed time that the clocks skip or repeat still comes once."""

    cron: str
    """Minute, hour, day of the month, month and day of the week."""
    timezone: str
    """An IANA name, such as "Europe/Brussels" or "UTC"."""

    @model_validator(mode="after")
    def _is_real(self) -> Self:
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"'{self.timezone}' is no time zone. Give one like Europe/Brussels") from None
        try:
            self.next_after(datetime.now(UTC))
        except (CronSimError, StopIteration) as error:
            cause = str(error).lower() or "it never comes"
            raise ValueError(
                f"'{self.cron}' is no cron expression ({cause}). Give one like '0 3 * * *'"
            ) from None
        return self

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def next_after(self, moment: datetime) -> datetime:
        """The first tick later than `moment`, in UTC."""
        ticks = (tick.astimezone(UTC) for tick in CronSim(self.cron, moment.astimezone(self.zone)))
        # During the repeated hour, the next tick by the wall clock may have passed already.
        return next(tick for tick in ticks if tick > moment)

    def last_tick(self, due: datetime, now: datetime) -> datetime:
        """The latest tick from `due` up to `now`, which stands for all that were missed."""
        # Look back in growing steps, so that a long outage of a frequent schedule costs no more.
        reach = timedelta(seconds=1)
        while now - reach > due and self.next_after(now - reach) > now:
            reach *= 2
        tick = max(due, now - reach)
        while (following := self.next_after(tick)) <= now:
            tick = following
        return tick
