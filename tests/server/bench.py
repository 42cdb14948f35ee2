"""The server's figures in docs/server.md, for one database: python3 bench.py DB [queries] [page]"""
import statistics
import subprocess
import sys
import tempfile
import time

from serving import Server
from helpers import BUILD
from tab import Tab

# Notes when every thumbnail on the screen has loaded, in milliseconds from the navigation's start.
WATCH = """document.addEventListener('load', () => {
    const shown = [...document.images].filter(one => one.getBoundingClientRect().y < innerHeight);
    if (shown.length && shown.every(image => image.complete)) window.ready ??= performance.now();
}, true)"""


def first_screen(tab, url):
    tab.call("Network.clearBrowserCache")
    tab.visit_blank()
    tab.call("Page.navigate", url=url)
    return tab.call("Runtime.evaluate", awaitPromise=True, expression="""new Promise(function look(
        done) { window.ready ? done(ready) : setTimeout(look, 100, done) })""")["result"]["value"]


def time_page(server):
    with tempfile.TemporaryDirectory() as profile:
        tab = Tab(profile)
        tab.visit(server.url + "#/add")
        time.sleep(2)  # as long as it takes to open the link
        tab.call("Network.disable")
        tab.call("Page.addScriptToEvaluateOnNewDocument", source=WATCH)
        times = [first_screen(tab, server.url) for _ in range(7)]
        tab.close()
    print(f"The first screen takes {times[0]:.0f} ms at the first visit, and "
          f"{statistics.median(times):.0f} as the median of {len(times)}.")


if __name__ == "__main__":
    database, *parts = sys.argv[1:]
    with Server(database) as own:
        if "queries" in parts or not parts:
            subprocess.run([BUILD / "tests/server/query_cost", database, str(own.port)], check=True)
        if "page" in parts or not parts:
            time_page(own)
