"""Middleware for a stock Django project, by which a test sees its requests and ends its sessions.

Each request becomes a line of `requests.log`. While the file `sign-out` exists, the next request
for the list of groups deletes it, and every session with it.
"""

from pathlib import Path

from django.contrib.sessions.models import Session


def watch(get_response):
    def respond(request):
        with Path("requests.log").open("a") as log:
            log.write(f"{request.method} {request.path}\n")
        if request.path == "/admin/auth/group/" and Path("sign-out").exists():
            Path("sign-out").unlink()
            Session.objects.all().delete()
        return get_response(request)

    return respond
