"""Whatever happens to two folders, a refresh leaves exactly their contents in search."""

import random

import pytest

from sources.models import Document, DocumentLink
from sources.search.models import Passage
from tests.sources.imports.steps import about, sha

WORDS = ["swifts", "terns", "geese", "larks"]


@pytest.mark.parametrize("seed", range(4))
def test_search_mirrors_the_folders(connect, workspace, tmp_path, stored, seed):
    chance, roots = random.Random(seed), [tmp_path / "one", tmp_path / "two"]
    for root in roots:
        root.mkdir()
        (root / "readme.csv").touch()
    folders = [connect("folder", {"path": str(root)}) for root in roots]
    for folder in folders:
        folder.run(collection="", follow=True)

    for _ in range(8):
        for _ in range(chance.randint(1, 5)):
            path = chance.choice(roots) / f"{chance.choice('abc')}.txt"
            path.write_bytes(about(chance.choice(WORDS))) if chance.random() < 0.7 else path.unlink(missing_ok=True)
        for folder in chance.sample(folders, 2):
            assert not [outcome for outcome in folder.refresh().values() if outcome.startswith("failed")]

        contents = {path.read_bytes() for root in roots for path in root.glob("*.txt")}
        ready = Document.objects.filter(status="ready")
        assert sorted(Passage.objects.values_list("text", flat=True)) == sorted(map(bytes.decode, contents))
        assert workspace.papers.filter(state="searchable").count() == ready.count() == len(contents)
        assert set(map(sha, contents)) <= stored()
        assert not workspace.papers.filter(source_items=None).exists()
        for link in DocumentLink.objects.select_related("item", "document"):
            assert link.paper_id == link.item.paper_id == link.document.paper_id
