"""Whole tasks in a real editor and a real browser, with a model that takes two seconds.

Each policy decides from the screenshot that it is sent, as a model would.
"""

import shlex
import time

from benchmarks.common import finish, new_fleet, report
from benchmarks.loops import through_deskq, through_plain_loop
from tests.support.fleet import BROWSER
from tests.support.model.script import call, click, say
from tests.support.processes import until
from tests.support.web import Site

THINKING = 2
ROUNDS = 2
NOTE = "Call the warehouse about order 10482 before noon."
BUTTON = "position: fixed; left: 40vw; top: 55vh; width: 20vw; height: 10vh"
PAGES = {
    "/": f"""<title>target</title><form method=post action=/saved>
        <input name=customer style="position: fixed; left: 30vw; top: 25vh; width: 40vw;
        height: 10vh"><button style="{BUTTON}">Submit</button></form>""",
    "/saved": f"""<body style="background: lime">Saved.<button style="{BUTTON}"
        onclick="fetch('/', {{method: 'POST', body: 'stale'}})">Delete</button>""",
}


def performed(request):
    return sum(result.startswith("Done") for result in request.results) - sum(
        tool == "wait" for tool, _ in request.calls
    )


def lit_share(request):
    histogram = request.screen.convert("L").histogram()
    return sum(histogram[200:]) / sum(histogram)


def save_as(display, run):
    """Returns the requests, and how many actions went astray."""
    saved, editor = display.folder / "note.txt", display.start("mousepad")
    saved.unlink(missing_ok=True)
    await_focus(display, "Mousepad")
    without_dialog = []

    def policy(request):
        without_dialog.append(lit_share(request))
        has_dialog = lit_share(request) > without_dialog[0] + 0.05
        reply, expects_dialog = [
            (call("type_text", text=NOTE), False),
            (call("press_keys", keys=["ctrl", "shift", "s"]), False),
            (call("type_text", text=saved.name), True),
            (call("press_keys", keys=["enter"]), True),
            (say("Saved."), False),
        ][performed(request)]
        time.sleep(THINKING)
        return reply if has_dialog == expects_dialog else call("wait", seconds=1)

    requests = run(policy)
    editor.kill()
    return requests, int(not saved.exists() or saved.read_text() != NOTE)


def slow_form(display, run):
    """The reply takes 1.5 s, and its page has Delete where Submit was. The policy clicks Submit
    for as long as it sees the form."""
    site = Site(PAGES, post_seconds=1.5)
    profile = f"--user-data-dir={display.folder}/profile-{site.server_port}"
    browser = display.start(*shlex.split(BROWSER), "--kiosk", profile, site.url)
    await_focus(display, "target")

    def policy(request):
        time.sleep(THINKING)
        if request.screen.getpixel((20, 700)) == (0, 255, 0):
            return say("Saved.")
        steps = [click(500, 300), call("type_text", text="Harbour Supplies"), click(500, 600)]
        return steps[min(performed(request), 2)]

    requests = run(policy)
    browser.stop()
    site.stop()
    assert site.posts[0] == "customer=Harbour+Supplies"
    return requests, len(site.posts) - 1


def await_focus(display, title):
    until(lambda: title in display.run("xdotool", "getwindowfocus", "getwindowname", check=False))
    time.sleep(2)  # for the app's start to be no part of either loop's time


def main():
    with new_fleet() as fleet:
        display = fleet.display(size="1920x1080", manager=True)
        worker = fleet.worker("--unattended", display=display)
        loops = {
            "plain loop": lambda policy: through_plain_loop(fleet, display, policy),
            "deskq": lambda policy: through_deskq(fleet, worker, policy),
        }
        for task in (save_as, slow_form):
            totals = []
            for name, run in loops.items():
                rounds = [task(display, run) for _ in range(ROUNDS)]
                seconds = sum(each[-1].replied_at - each[0].received_at for each, _ in rounds)
                requests, stale = sum(len(each) for each, _ in rounds), sum(n for _, n in rounds)
                figure = f"{seconds / ROUNDS:.1f} s a task, {requests} requests, {stale} stale"
                report(f"{task.__name__}, {name}", figure)
                totals.append((seconds, requests, stale))
            (their_time, their_requests, _), (our_time, our_requests, stale) = totals
            extra = our_requests / their_requests - 1
            report("  time, deskq / plain loop", f"{our_time / their_time:.2f}")
            report("  extra requests", f"{extra:.0%}", "10% at most", extra <= 0.1)
            report("  stale actions", stale, "none", not stale)
    finish()


if __name__ == "__main__":
    main()
