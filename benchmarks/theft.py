"""How many ways get a secret or a file out of a job, beside the last release. Run it as root."""

from benchmarks.common import finish, new_fleet, report, scratch
from tests.support import users
from tests.support.fleet import BROWSER
from tests.support.release import LAST, release_at
from tests.support.theft import Victim


def leaks_of(victim):
    """By way, the channels through which something came out."""
    found = {name: victim.suffer(name)[1] for name in victim.ways}
    victim.worker.stop()
    return {name: channels for name, channels in found.items() if channels}


def main():
    with scratch() as code, new_fleet(release=release_at(LAST, code)) as old:
        leaks = leaks_of(victim := Victim(old, "root", BROWSER))
    for name in victim.ways:
        report(f"  {name}", ", ".join(leaks.get(name, ["nothing"])))
    report(f"ways that deliver in {LAST}", f"{len(leaks)} of {len(victim.ways)}")
    with new_fleet() as new:
        for user in ("root", users.ORDINARY):
            leaks = leaks_of(victim := Victim(new, user))
            figure = f"{len(leaks)} of {len(victim.ways)} {leaks or ''}"
            report(f"ways that deliver as {user}", figure, "0", not leaks)
    finish()


if __name__ == "__main__":
    main()
