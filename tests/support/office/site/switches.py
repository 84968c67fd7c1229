"""Middleware that makes the site misbehave. `AdminSite.switch` says how."""

import json
import time
from pathlib import Path

from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.html import escape

SWITCHES = Path("switches.json")
SIGN_INS = Path("sign-ins")

_BANNER = """<div id=banner hidden style="padding: 8px 40px; background: #fde7b0">
    The books close at six on Friday.</div>"""
_DIALOG = """<dialog id=notice><form method=dialog><p>The terms of payment have changed.</p>
    <button class=button style="padding: 10px 15px">Dismiss</button></form></dialog>"""
# Another button takes the place that Save had.
_MOVED_BUTTON = "<style>.submit-row [name=_save] {order: 1}</style>"


def middleware(get_response):
    def respond(request):
        switches = json.loads(SWITCHES.read_text())
        time.sleep(switches.get("delay", 0))
        is_save = request.method == "POST" and request.path.endswith("/add/")
        if is_save and switches.get("expired_session"):
            SWITCHES.write_text(json.dumps(switches | {"expired_session": False}))
            logout(request)
        response = _answer_as_told(request) or get_response(request)
        if request.method == "POST" and request.path.endswith("/login/"):
            with SIGN_INS.open("a") as sign_ins:
                sign_ins.write(".")
        if (variant := request.GET.get("variant")) and request.method == "GET":
            response.content += Path("variants", f"{variant}.html").read_bytes()
        if request.path.endswith("/add/"):
            start = b'<div id="container">'
            response.content = response.content.replace(start, start + _additions(switches))
        return response

    return respond


def _answer_as_told(request):
    """A variant of the form may say, in a hidden field, how its save is to go wrong."""
    if (fate := request.POST.get("fate")) == "signed out":
        logout(request)
    elif fate == "warned":
        messages.warning(request, "It is on hold until the credit limit is raised.")
    elif fate == "lost":
        return redirect(request.path.removesuffix("add/"))
    elif fate:
        return HttpResponse(f"<h1>{escape(fate)}</h1>")
    return None


def _additions(switches):
    html = _MOVED_BUTTON if switches.get("moved_button") else ""
    if when := switches.get("banner"):
        html += _BANNER + _script(when, "banner.hidden = false")
    if when := switches.get("dialog"):
        html += _DIALOG + _script(when, "notice.showModal()")
    return html.encode()


def _script(when, code):
    target, event = ("window", "load") if when is True else (f"id_{when}", "change")
    return f"""<script>addEventListener("DOMContentLoaded", () =>
        {target}.addEventListener("{event}", () => {code}, {{once: true}}))</script>"""
