from django.apps import AppConfig


class ServerConfig(AppConfig):
    name = "citedrag.server"

    def ready(self) -> None:
        from citedrag.dispatch import watchdog
        from citedrag.server import housekeeping

        watchdog.register(housekeeping.tidy, housekeeping.SECONDS_BETWEEN_ROUNDS)
