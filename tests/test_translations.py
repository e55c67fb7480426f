import re

import polib
import pytest
from django.contrib import admin
from django.contrib.admin.utils import label_for_field
from django.utils import translation

from tests.support import catalogue


@pytest.fixture(scope="module")
def chinese():
    return polib.pofile(str(catalogue.CATALOGUE))


def test_every_marked_string_is_translated(chinese):
    faults = catalogue.faults(chinese, catalogue.marked())
    assert not faults, "\n".join(["Run `python -m tests.support.catalogue`, then translate:", *faults])


def test_django_serves_the_catalogue_as_it_is_written(chinese):
    with translation.override("zh-hans"):
        for entry in chinese:
            context = f"{entry.msgctxt}\x04" if entry.msgctxt else ""
            if entry.msgid_plural:
                served = translation.ngettext(context + entry.msgid, context + entry.msgid_plural, 2)
            else:
                served = translation.gettext(context + entry.msgid)
            assert served == catalogue.translation_of(entry), "`uv sync` compiles the catalogue"


def test_the_admin_names_its_models_and_columns_in_chinese():
    with translation.override("zh-hans"):
        labels = set()
        for model, page in admin.site._registry.items():
            labels |= {str(model._meta.verbose_name), str(model._meta.verbose_name_plural)}
            labels |= {str(label_for_field(column, model, page)) for column in page.list_display}
    assert {label for label in labels if not re.search("[一-鿿]", label)} <= {"ID", "id", "DOI"}


def test_nothing_is_called_verified(chinese):
    words = ("已验证", "经验证", "证实", "核实")
    assert [entry.msgid for entry in chinese if any(word in catalogue.translation_of(entry) for word in words)] == []


def test_python_strings_are_found_under_any_name_and_inside_f_strings():
    source = """
from django.utils.translation import gettext as translate, gettext_noop, npgettext_lazy
f"{translate('One')}"
gettext_noop("Two " "halves")
npgettext_lazy("tray", "%d file", "%d files", "count")
translate(stored)
print("Not marked")
"""
    assert [catalogue.key(entry) for entry in catalogue.marked_in_python(source)] == [
        (None, "One", ""),
        (None, "Two halves", ""),
        ("tray", "%d file", "%d files"),
    ]


def test_filling_in_before_translating_is_refused():
    with pytest.raises(ValueError, match="Translate first"):
        list(catalogue.marked_in_python('gettext(f"Hello {name}")'))


def test_template_strings_are_found():
    source = """
{% translate "It's 100%" %} {% translate 'Tag' context 'verb' %} {{ name|default:_("Nobody") }} gettext("Plain text")
{% blocktranslate count n=size trimmed %}
  {{ n }} page {% plural %} {{ n }} pages
{% endblocktranslate %}
"""
    assert [catalogue.key(entry) for entry in catalogue.marked_in_template(source)] == [
        (None, "It's 100%%", ""),
        ("verb", "Tag", ""),
        (None, "Nobody", ""),
        (None, "%(n)s page", "%(n)s pages"),
    ]


@pytest.mark.parametrize(
    ("entries", "fault"),
    [
        ([{"msgstr": "%(n)s / {all} 页"}], None),
        ([], "missing"),
        ([{"msgstr": ""}], "untranslated"),
        ([{"msgstr": "%(n)s / {all} 页", "flags": ["fuzzy"]}], "fuzzy"),
        ([{"msgstr": "%(n)s / {all} 页"}, {"msgid": "Gone", "msgstr": "无"}], "obsolete"),
        ([{"msgstr": "%(n)d / {all} 页"}], "placeholders or markup differ"),
        ([{"msgstr": "%(n)s 页"}], "placeholders or markup differ"),
        ([{"msgstr": "%(n)s / {all} 页 5%"}], "placeholders or markup differ"),
        ([{"msgstr": "<b>%(n)s</b> / {all} 页"}], "placeholders or markup differ"),
    ],
)
def test_each_fault_is_reported(entries, fault):
    wanted = polib.POEntry(msgid="%(n)s of {all} pages")
    held = [polib.POEntry(**{"msgid": wanted.msgid} | entry) for entry in entries]
    found = catalogue.faults(held, {catalogue.key(wanted): wanted})
    assert [line.partition(":")[0] for line in found] == ([fault] if fault else [])
