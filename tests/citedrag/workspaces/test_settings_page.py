from citedrag.workspaces.models import Workspace


def test_only_owners_reach_the_settings(client, owner, editor, outsider):
    statuses = [client.get("/w/lab/settings").status_code]
    for user in (outsider, editor, owner):
        client.force_login(user)
        statuses.append(client.get("/w/lab/settings").status_code)
    assert statuses == [302, 404, 403, 200]


def test_an_expired_sign_in_redirects_the_whole_page(client, workspace):
    assert client.get("/w/lab/settings", headers={"HX-Request": "true"})["HX-Redirect"] == "/login"


def test_clearing_needs_the_name_and_moves_the_generation_on(client, owner, workspace):
    client.force_login(owner)
    assert client.post("/w/lab/settings/clear", {"confirm": "yes"}).status_code == 422
    client.post("/w/lab/settings/clear", {"confirm": "lab"})
    assert Workspace.objects.get().generation == workspace.generation + 1


def test_renaming_and_deleting(client, owner):
    client.force_login(owner)
    client.post("/w/lab/settings", {"name": "<b>Lab two"})
    assert "&lt;b&gt;Lab two" in client.get("/w/lab/settings").text
    client.post("/w/lab/settings/delete", {"confirm": "lab"})
    assert not Workspace.objects.exists()
