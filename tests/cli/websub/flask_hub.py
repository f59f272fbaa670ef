"""A Flask-WebSub hub, and a feed that it pushes. `POST /publish/TITLE` adds a post.

Usage: flask_hub.py HOST:PORT DATABASE
"""

import sys

from celery import Celery
from flask import Flask, Response
from flask_websub.hub import Hub, SQLite3HubStorage

address, database = sys.argv[1:]
topic = f"http://{address}/feed"
titles = ["first"]

celery = Celery(broker="memory://")
celery.conf.task_always_eager = True
hub = Hub(SQLite3HubStorage(database), celery, REQUEST_TIMEOUT=60)
app = Flask(__name__)
app.register_blueprint(hub.build_blueprint(url_prefix="/hub"))


@app.get("/feed")
def feed() -> Response:
    entries = "".join(
        f"<entry><id>urn:{title}</id><title>{title}</title></entry>"
        for title in reversed(titles[-20:])
    )
    return Response(
        f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Log</title>{entries}</feed>',
        content_type="application/atom+xml",
        headers={"Link": f'<http://{address}/hub>; rel="hub", <{topic}>; rel="self"'},
    )


@app.post("/publish/<title>")
def publish(title: str) -> str:
    titles.append(title)
    hub.send_change_notification.delay(topic)
    return ""


@app.get("/subscribers")
def subscribers() -> str:
    return str(len(list(hub.storage.get_callbacks(topic))))


host, port = address.rsplit(":", 1)
app.run(host, int(port))
