"""What the routes work with."""

from deskq_api.accounts.store import Accounts
from deskq_api.auth.sessions import Sessions
from deskq_api.auth.store import ApiKeys
from deskq_api.auth.vault import Vault
from deskq_api.batches.store import Batches
from deskq_api.files.blobs import Blobs
from deskq_api.jobs.hints import Hints
from deskq_api.jobs.store import Jobs
from deskq_api.journal.store import Journal
from deskq_api.live.store import Live
from deskq_api.profiles.store import Profiles
from deskq_api.recipes.store import Recipes
from deskq_api.redis.database import Database
from deskq_api.redis.notices import Notices
from deskq_api.schedules.store import Schedules
from deskq_api.settings import ApiSettings
from deskq_api.webhooks.store import Webhooks
from deskq_api.workers.redis_users import RedisUsers
from deskq_api.workers.store import Workers


class Services:
    def __init__(self, settings: ApiSettings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.blobs = Blobs(settings)
        self.jobs = Jobs(self.database, self.blobs)
        self.journal = Journal(self.database, self.blobs)
        self.batches = Batches(self.database)
        self.accounts = Accounts(self.database)
        self.recipes = Recipes(self.database)
        self.profiles = Profiles(self.database)
        self.live = Live(self.database)
        self.viewers = 0
        self.api_keys = ApiKeys(self.database)
        self.webhooks = Webhooks(self.database)
        self.schedules = Schedules(self.database)
        self.sessions = Sessions(self.database)
        self.vault = Vault(settings.secret_key)
        self.workers = Workers(self.database)
        self.redis_users = RedisUsers(self.database)
        self.changes = Notices(self.database)
        self.hints = Hints(self.database, self.workers, self.jobs, self.batches, self.blobs)
