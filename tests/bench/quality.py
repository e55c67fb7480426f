"""Ranking, evidence and refusal on the public collections, through import_path and the HTTP API.

Figures are for questions that nothing was tuned on, unless --tuning asks for the others.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

from tests.bench import labelled
from tests.support import CORPUS, streams
from tests.support.stack import Stack, wait_for


class Bench:
    def __init__(self, stack, options):
        self.stack, self.options = stack, options

    def library(self, slug, papers):
        """A workspace that holds these papers. One left by an earlier run in the same --home is used again."""
        member = self.stack.member(slug)
        with tempfile.TemporaryDirectory() as folder:
            for paper in papers:
                Path(folder, f"{paper.key}.md").write_text(paper.markdown, encoding="utf-8")
            member.import_path(folder)
        return member

    def sample(self, questions):
        chosen = [question for question in questions if question.held_out != self.options.tuning]
        return chosen[:: -(-len(chosen) // self.options.questions)]

    def paper_ids(self, member):
        rows = self.stack.sql(
            "SELECT filename, paper_id::text FROM sources_document d "
            "JOIN workspaces_workspace w ON w.id = d.workspace_id WHERE slug = %s",
            [member.slug],
        )
        return {Path(filename).stem: paper_id for filename, paper_id in rows}

    def await_vectors(self, member, question):
        """The first question in another language starts the building of the vectors that it needs."""
        with member.api() as api:
            search(api, member, question.text)
        wait_for(lambda: not self.stack.sql("SELECT 1 FROM search_space WHERE pending"), "the vectors", 3600)

    def ndcg(self, label, member, questions):
        questions = self.sample(questions)
        self.await_vectors(member, questions[0])
        with member.api() as api:
            scores = [
                labelled.ndcg([key_of(hit) for hit in search(api, member, each.text, limit=30)], each.papers)
                for each in questions
            ]
        report(f"{label}: nDCG@10", scores)

    def evidence(self, label, member, papers, questions, own_paper_only):
        texts, ids = {paper.key: paper for paper in papers}, self.paper_ids(member)
        in_passages, in_quotes, answered, lengths = [], [], [], []
        with member.api() as api:
            for question in self.sample(questions):
                (key,) = question.papers
                filters = {"paper_ids": [ids[key]]} if own_paper_only else {}
                hits = search(api, member, question.text, limit=5, **filters)
                run = answer(api, member, question.text, filters)
                in_passages.append(holds(texts[key], question, hits, "text"))
                in_quotes.append(holds(texts[key], question, run["citations"][:3], "quote"))
                answered.append(run["outcome"] == "answered")
                lengths += [len(hit["text"]) for hit in hits]
        report(f"{label}: evidence in the top 5 passages, of {mean(lengths):.0f} characters", in_passages)
        report(f"{label}: evidence among 3 quoted sentences", in_quotes)
        report(f"{label}: answered", answered)

    def outcomes(self, label, member, questions, outcome, scope):
        """How often `outcome` comes when each question is put to the papers that `scope(own key, all keys)` names."""
        ids = self.paper_ids(member)
        self.await_vectors(member, questions[0])
        with member.api() as api:
            runs = [
                answer(
                    api, member, each.text, {"paper_ids": [ids[key] for key in scope(min(each.papers), sorted(ids))]}
                )
                for each in self.sample(questions)
            ]
        report(label, [run["outcome"] == outcome for run in runs])


def search(api, member, text, **parameters):
    return (
        api.get(f"/workspaces/{member.slug}/search", params={"q": text, **parameters}).raise_for_status().json()["hits"]
    )


def answer(api, member, question, filters):
    run_id = streams.ask(api, member.slug, question, filters=filters)
    list(streams.follow(api, run_id))
    return api.get(f"/runs/{run_id}").raise_for_status().json()


def key_of(found):
    return Path(found["filename"]).stem


def holds(paper, question, found, field):
    own = [each[field] for each in found if key_of(each) == paper.key]
    return any(paper.overlaps(text, span) for text in own for span in question.evidence)


def report(label, values):
    print(f"{label:<84}{mean(values):.3f}  ({len(values)} questions)", flush=True)


def scifact(bench):
    papers = labelled.beir_papers("scifact")
    questions = labelled.beir_questions("scifact") + labelled.beir_questions("scifact", "-train")
    bench.ndcg("SciFact", bench.library("scifact", papers), questions)


def mixed(bench):
    """The same workspace, once it holds Chinese too; so it runs after `scifact`."""
    questions = labelled.beir_questions("scifact") + labelled.beir_questions("scifact", "-train")
    member = bench.library("scifact", labelled.beir_papers("scifact"))
    member.import_path(CORPUS / "pdfs/chinese")
    bench.ndcg("SciFact beside the 4 Chinese papers", member, questions)
    bench.library("scifact", labelled.beir_papers("xquad-zh") + labelled.beir_papers("cmrc2018-dev"))
    bench.ndcg("SciFact beside those and 1,088 Chinese encyclopedia paragraphs", member, questions)


def qasper(bench):
    papers, questions = labelled.qasper()
    bench.evidence("QASPER", bench.library("qasper", papers), papers, questions, own_paper_only=True)


def trials(bench):
    papers, questions = labelled.evidence_inference()
    member, label = bench.library("trials", papers), "Evidence Inference"
    bench.evidence(label, member, papers, questions, own_paper_only=False)
    bench.outcomes(f"{label}: not found, own paper left out", member, questions, "not_found", without_own)
    bench.outcomes(f"{label}: not found, in one other paper", member, questions, "not_found", next_paper)


def without_own(own, keys):
    return [key for key in keys if key != own]


def next_paper(own, keys):
    return [keys[(keys.index(own) + 1) % len(keys)]]


def without_article(own, keys):
    return [key for key in keys if key.split("-")[0] != own.split("-")[0]]


def chinese(bench):
    cmrc = bench.library("cmrc", labelled.beir_papers("cmrc2018-dev"))
    bench.ndcg("CMRC", cmrc, labelled.beir_questions("cmrc2018-dev"))
    members = {each: bench.library(f"xquad-{each}", labelled.beir_papers(f"xquad-{each}")) for each in ("zh", "en")}
    for asked, written in ("zh", "zh"), ("zh", "en"), ("en", "zh"):
        member, questions = members[written], labelled.beir_questions(f"xquad-{asked}")
        label = f"XQuAD, {asked} questions on {written} text"
        bench.ndcg(label, member, questions)
        bench.outcomes(f"{label}: answered", member, questions[::4], "answered", lambda own, keys: keys)
        bench.outcomes(
            f"{label}: not found, own article left out", member, questions[::4], "not_found", without_article
        )


PARTS = {part.__name__: part for part in (scifact, mixed, qasper, trials, chinese)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--questions", type=int, default=600, help="at most this many of each set, evenly spaced")
    parser.add_argument("--tuning", action="store_true", help="use the questions that are meant for tuning")
    parser.add_argument("--home", type=Path, help="keep the imported collections in this data folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Stack(options.home or Path(scratch, "home")) as stack:
        for name in options.only:
            PARTS[name](Bench(stack, options))


if __name__ == "__main__":
    main()
