from django.test import Client
from django.views.defaults import server_error

from tests.support.pages import url


def test_a_missing_page_is_ours_and_names_its_request(client, db):
    response = client.get("/nowhere")
    assert response.status_code == 404
    assert "Nothing here" in response.text and response["X-Request-ID"] in response.text


def test_a_stale_form_says_what_to_do(viewer):
    client = Client(enforce_csrf_checks=True)
    client.force_login(viewer)
    assert "reload the page" in client.post(url("runs:ask")).text


def test_the_page_for_a_crash_needs_no_database(rf):
    assert "Something broke" in server_error(rf.get("/")).text
