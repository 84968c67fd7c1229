"""Middleware that spoils the first save of chosen receipts. `AdminSite.plan_faults` says how."""

import json
import time
from pathlib import Path

from django.contrib.auth import logout
from django.db import transaction

PLAN = Path("faults.json")
STRUCK = Path("struck")


def middleware(get_response):
    def respond(request):
        number = request.POST.get("number") if request.path.endswith("/add/") else None
        fault = number and PLAN.exists() and json.loads(PLAN.read_text()).get(number)
        if not fault or (STRUCK / number).exists():
            return get_response(request)
        response = get_response(request) if fault.get("stores_first") else None
        STRUCK.mkdir(exist_ok=True)
        (STRUCK / number).touch()
        time.sleep(fault.get("seconds", 0))
        if fault.get("signs_out"):
            logout(request)
        if not fault.get("stores_nothing"):
            return response or get_response(request)
        with transaction.atomic():
            response = get_response(request)
            transaction.set_rollback(True)
        return response

    return respond
