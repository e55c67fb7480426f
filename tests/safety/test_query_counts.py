from tests.support.crowd import Crowd
from tests.support.pages import bee_pdf, upload


def test_no_page_makes_more_queries_when_there_is_more_data(workspace, owner, models_dir):
    owner.is_staff = True
    owner.save()
    upload(workspace, owner, "bees.pdf", bee_pdf())
    crowd = Crowd(workspace, owner)
    crowd.grow(4)
    pages = crowd.pages()
    few = crowd.costs(pages)
    crowd.grow(16)
    many = crowd.costs(pages)
    assert {name: (few[name][0], many[name][0]) for name in pages if many[name][0] > few[name][0]} == {}
