"""Serves the site on a loopback port, from a new database in the current folder."""

import sys

import django
from django.conf import settings
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.servers import basehttp
from django.core.wsgi import get_wsgi_application

from tests.support.office import rows

_BUILT_IN_APPS = "admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"
_CONTEXT = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]


def configure():
    settings.configure(
        SECRET_KEY="secret-key-of-the-site",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=f"{__package__}.urls",
        INSTALLED_APPS=[*(f"django.contrib.{app}" for app in _BUILT_IN_APPS), __package__],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            f"{__package__}.switches.middleware",
            f"{__package__}.faults.middleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": _CONTEXT},
            }
        ],
        DATABASES={
            "default": {
                "ENGINE": "django.db.backends.sqlite3",
                "NAME": "site.sqlite3",
                "OPTIONS": {"transaction_mode": "IMMEDIATE"},
            }
        },
        DEFAULT_AUTO_FIELD="django.db.models.AutoField",
        MIGRATION_MODULES=dict.fromkeys(_BUILT_IN_APPS),  # tables straight from the models
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        MEDIA_ROOT="media",
        MEDIA_URL="/media/",
        STATIC_URL="/static/",
        SESSION_EXPIRE_AT_BROWSER_CLOSE=True,  # the kind of cookie that is hardest to keep
        TIME_ZONE="UTC",
    )
    django.setup()


def fill_database():
    from django.contrib.auth.models import User

    from tests.support.office.site.models import Customer

    call_command("migrate", run_syncdb=True, verbosity=0)
    User.objects.create_superuser(rows.USER, password=rows.PASSWORD)
    Customer.objects.bulk_create(Customer(name=name) for name in rows.CUSTOMERS)


if __name__ == "__main__":
    configure()
    fill_database()
    basehttp.WSGIRequestHandler.disable_nagle_algorithm = True
    basehttp.WSGIServer.request_queue_size = 64
    application = StaticFilesHandler(get_wsgi_application())
    basehttp.run("127.0.0.1", int(sys.argv[1]), application, threading=True)
