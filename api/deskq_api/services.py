"""What the routes work with."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from deskq_api.blobs import Blobs
from deskq_api.hints import Hints
from deskq_api.sessions import Sessions
from deskq_api.vault import Vault
from deskq_store.api_keys import ApiKeys
from deskq_store.batches import Batches
from deskq_store.database import Database
from deskq_store.jobs import Jobs
from deskq_store.live import Live
from deskq_store.notices import Notices
from deskq_store.profiles import Profiles
from deskq_store.recipes import Recipes
from deskq_store.redis_users import RedisUsers
from deskq_store.schedules import Schedules
from deskq_store.settings import ApiSettings
from deskq_store.tickets import Tickets
from deskq_store.webhooks import Webhooks
from deskq_store.workers import Workers


class Services:
    def __init__(self, settings: ApiSettings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.blobs = Blobs(settings)
        self.jobs = Jobs(self.database)
        self.batches = Batches(self.database)
        self.recipes = Recipes(self.database)
        self.profiles = Profiles(self.database)
        self.live = Live(self.database)
        self.viewers = 0
        self.api_keys = ApiKeys(self.database)
        self.webhooks = Webhooks(self.database)
        self.schedules = Schedules(self.database)
        self.sessions = Sessions(Tickets(self.database), settings, self.api_keys)
        self.vault = Vault(settings.secret_key)
        self.workers = Workers(self.database)
        self.redis_users = RedisUsers(self.database)
        self.changes = Notices(self.database)
        self.hints = Hints(self.database, self.workers, self.batches)


async def _services(request: HTTPConnection) -> Services:
    services: Services = request.app.state.services
    return services


Use = Annotated[Services, Depends(_services)]
