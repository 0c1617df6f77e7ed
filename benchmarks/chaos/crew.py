"""Real workers, each behind proxies of its own, and started again when they end, as a supervisor would."""

import asyncio
import io
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, redirect_stderr
from pathlib import Path

from benchmarks.proxy import Proxy
from interlock import Client
from tests.support.daemon import Daemon, serving

LOOK_EVERY = 0.1


class Member:
    def __init__(
        self, name: str, folder: Path, config: str, env: Mapping[str, str], urls: Sequence[str]
    ) -> None:
        self.name = name
        self.proxies = [Proxy(url) for url in urls]
        self.client: Client | None = None  # while it listens
        self.frozen = False
        self.surprises: list[str] = []
        self.daemon: Daemon
        self._folder, self._config, self._env = folder, config, env
        self._life = ExitStack()

    async def live(self) -> None:
        hosts = ",".join(f"127.0.0.1:{proxy.port}" for proxy in self.proxies)
        url = f"postgresql://interlock@{hosts}/postgres"
        with ExitStack() as stack:
            for proxy in self.proxies:
                stack.enter_context(proxy)
            while True:
                started = serving(
                    self._folder, url, config=self._config, name=self.name, env=self._env, ready=False
                )
                self.daemon = self._life.enter_context(started)
                try:
                    await self._watch()
                finally:
                    with redirect_stderr(io.StringIO()):  # its log stays in the folder
                        self._life.close()

    def kill(self) -> None:
        self.client = None
        self.daemon.process.kill()

    async def _watch(self) -> None:
        daemon = self.daemon
        while not (listening := daemon.logged("listening")):
            if daemon.process.poll() is not None:  # it began during an outage
                return
            await asyncio.sleep(LOOK_EVERY)
        async with Client(listening[0]["url"], daemon.token) as self.client:
            while daemon.process.poll() is None:
                await asyncio.sleep(LOOK_EVERY)
            if self.client:
                self.surprises.append(f"{self.name} ended by itself: see {daemon.log_file}")
            self.client = None
