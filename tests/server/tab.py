"""The page in headless Chromium, used as a person would: by mouse, keys, files and Back."""
import json
import time

import serving  # noqa: F401 (puts tests/cli on the path)
from browser import Browser

KEY_CODES = {"Enter": 13, "Escape": 27, "ArrowRight": 39, "ArrowDown": 40, "/": 191, "Tab": 9}
DESKTOP, PHONE = (1280, 800), (390, 780)


class Tab(Browser):
    def __init__(self, profile):
        super().__init__(profile)
        self.call("Runtime.enable"), self.call("Log.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Page.setInterceptFileChooserDialog", enabled=True)

    def visit_blank(self):
        """Do this before a server stops, or the page's last requests fail."""
        self.call("Page.navigate", url="about:blank")
        self.wait("location.href === 'about:blank'")

    def visit(self, url, size=DESKTOP, theme="light"):
        self.touch = size == PHONE
        self.visit_blank()
        self.call("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1],
                  deviceScaleFactor=1, mobile=self.touch)
        self.call("Emulation.setTouchEmulationEnabled", enabled=self.touch)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": theme}])
        self.call("Page.navigate", url=url)
        self.settle()

    def wait(self, condition):
        deadline = time.monotonic() + 30
        while not self.evaluate(f"Boolean({condition})"):
            assert time.monotonic() < deadline, (condition, self.text(), self.complaints())
            time.sleep(0.03)

    def settle(self):
        """Waits until the view has its answers, and the pictures on the screen have loaded."""
        self.wait("""document.querySelector('main > :not(noscript)') &&
            !document.querySelector('[aria-busy], button:disabled') &&
            [...document.images].every(image => image.complete || !image.checkVisibility() ||
                Math.abs(image.getBoundingClientRect().top) > innerHeight)""")

    def text(self, selector="body"):
        return self.evaluate(f"document.querySelector({json.dumps(selector)})?.innerText")

    def expect(self, text, selector="body"):
        self.wait(f"document.querySelector({json.dumps(selector)})?.innerText"
                  f".includes({json.dumps(text)})")
        self.settle()

    def box(self, selector, text=""):
        """Scrolls to the last visible element that has this text, and gives its place."""
        found = (f"[...document.querySelectorAll({json.dumps(selector)})].findLast(node => "
                 f"node.checkVisibility() && node.textContent.includes({json.dumps(text)}))")
        self.wait(found)
        return self.evaluate(f"(node => (node.scrollIntoView({{block: 'nearest'}}), "
                             f"node.getBoundingClientRect().toJSON()))({found})")

    def drag(self, selector, *shares, text="", finger=None):
        """Through points given as shares of the element's size. With one point it is a click."""
        box = self.box(selector, text)
        points = [{"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
                  for x, y in shares]
        if self.touch if finger is None else finger:
            for place, point in enumerate(points):
                self.call("Input.dispatchTouchEvent", touchPoints=[point],
                          type="touchMove" if place else "touchStart")
            self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        else:
            kinds = ["mousePressed"] + ["mouseMoved"] * (len(points) - 1) + ["mouseReleased"]
            for kind, point in zip(kinds, points + points[-1:]):
                self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1,
                          buttons=int(kind != "mouseReleased"), **point)
        self.settle()

    def click(self, text, selector="a, button"):
        self.drag(selector, (0.5, 0.5), text=text, finger=False)

    def press(self, key, shift=False):
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, modifiers=8 * shift,
                      windowsVirtualKeyCode=KEY_CODES[key], text={"Enter": "\r"}.get(key, ""))
        self.settle()

    def type(self, selector, text):
        self.evaluate(f"(node => (node.focus(), node.select()))"
                      f"(document.querySelector({json.dumps(selector)}))")
        self.call("Input.insertText", text=text)

    def choose(self, button, *paths):
        self.click(button)
        while not (opened := self.take_events("Page.fileChooserOpened")):
            self.events.append(self.receive())
        self.call("DOM.setFileInputFiles", files=[str(path) for path in paths],
                  backendNodeId=opened[0]["backendNodeId"])

    def drop(self, path):
        for kind in "dragEnter", "dragOver", "drop":
            self.call("Input.dispatchDragEvent", type=kind, x=100, y=300,
                      data={"items": [], "files": [str(path)], "dragOperationsMask": 1})

    def paste(self, path):
        self.evaluate(f"""{{
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File([new Uint8Array({list(path.read_bytes())})],
                                             'image.jpg', {{type: 'image/jpeg'}}));
            document.body.dispatchEvent(
                new ClipboardEvent('paste', {{clipboardData, bubbles: true}}));
        }}""")

    def back(self):
        before = self.evaluate("location.href")
        self.evaluate("history.back()")
        self.wait(f"location.href !== {json.dumps(before)}")
        self.settle()

    def take_events(self, method):
        taken = [event["params"] for event in self.events if event.get("method") == method]
        self.events = [event for event in self.events if event.get("method") != method]
        return taken

    def complaints(self):
        """The console's errors and warnings since the last call."""
        self.evaluate("0")
        return ([f"{entry['entry']['text']} {entry['entry'].get('url')}"
                 for entry in self.take_events("Log.entryAdded")
                 if entry["entry"]["level"] in ("error", "warning")]
                + self.take_events("Runtime.exceptionThrown")
                + self.take_events("Runtime.consoleAPICalled"))
