"""arXiv, Crossref with doi.org, and Unpaywall, on loopback."""

import re
from xml.sax.saxutils import escape

from tests.support.loopback import Loopback, Reply, json_reply, text_reply

_FEED = '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom">{}</feed>'
_WELL_FORMED = re.compile(r"(\d{4}\.\d{4,5}|(astro-ph|quant-ph|hep-th|math)/\d{7})(v\d+)?")
CC_BY = {"URL": "https://creativecommons.org/licenses/by/4.0", "start": {"timestamp": 1_400_000_000_000}}


def pdf_reply(content):
    return Reply(200, content, {"Content-Type": "application/pdf"})


class ArxivStandin(Loopback):
    def __init__(self):
        super().__init__()
        self.entries = {}

    def publish(self, arxiv_id, title, pdf):
        """Each call adds a version. One with no PDF is a withdrawal."""
        number = next(n for n in range(1, 99) if f"{arxiv_id}v{n}" not in self.entries)
        self.entries[arxiv_id] = self.entries[f"{arxiv_id}v{number}"] = (
            f"<entry><id>http://arxiv.org/abs/{arxiv_id}v{number}</id><title>{escape(title)}</title>"
            "<published>2021-04-26T10:00:00Z</published><author><name>Ada Okafor</name></author></entry>"
        )
        if pdf:
            self.routes[f"/pdf/{arxiv_id}v{number}"] = pdf_reply(pdf)

    def answer(self, request):
        if request.path != "/api/query":
            return super().answer(request)
        ids = request.query["id_list"].split(",")
        if malformed := [each for each in ids if not _WELL_FORMED.fullmatch(each)]:
            address = f"https://arxiv.org/api/errors#incorrect_id_format_for_{malformed[0]}"
            return Reply(400, _FEED.format(f"<entry><id>{address}</id><title>Error</title></entry>").encode())
        found = [self.entries[each] for each in ids if each in self.entries][
            : int(request.query.get("max_results", 10))
        ]
        return Reply(200, _FEED.format("".join(found)).encode(), {"Content-Type": "application/atom+xml"})


class CrossrefStandin(Loopback):
    rate = {"x-rate-limit-limit": "200", "x-rate-limit-interval": "1s"}

    def __init__(self):
        super().__init__()
        self.works = {}

    def register(self, doi, title, **more):
        self.works[doi] = {
            "DOI": doi,
            "type": "journal-article",
            "title": [title],
            "author": [{"given": "Ada", "family": "Okafor"}],
            "issued": {"date-parts": [[2019, 3]]},
            **more,
        }

    def retract(self, doi):
        self.works[doi]["updated-by"] = [{"DOI": f"{doi}.r", "type": "retraction", "updated": {"timestamp": 1}}]

    def answer(self, request):
        if request.path == "/works":
            dois = [each.removeprefix("doi:") for each in request.query["filter"].split(",")]
            items = [self.works[doi] for doi in dois if doi in self.works][: int(request.query.get("rows", 20))]
            return json_reply({"status": "ok", "message": {"items": items}}, self.rate)
        if work := self.works.get(request.path.removeprefix("/works/")):
            return json_reply({"status": "ok", "message": work}, self.rate)
        return text_reply(404, "Resource not found.", self.rate)


class UnpaywallStandin(Loopback):
    def __init__(self):
        super().__init__()
        self.copies = {}

    def answer(self, request):
        if "@" not in request.query.get("email", ""):
            return text_reply(422, "Email address required in API call")
        places = [{"url_for_pdf": link} for link in self.copies.get(request.path.removeprefix("/v2/"), [])]
        return json_reply({"is_oa": bool(places), "best_oa_location": next(iter(places), None), "oa_locations": places})
