import base64
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_is_self_contained_and_names_stay_text(awkward, tmp_path):
    model, X, y = awkward
    model.report(X, y, tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert not {tag for tag, _ in page.tags} & {"script", "b", "link", "a"}
    assert all(part in page.text for part in (y.name, *X.columns[:2], model.summary().guarantee))
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == 3
    labels = "".join(
        "".join(
            ElementTree.fromstring(base64.b64decode(s.removeprefix("data:image/svg+xml;base64,"))).itertext()
        )
        for s in sources
    )
    assert all(name in labels for name in X.columns[:3])
