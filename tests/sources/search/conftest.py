from types import SimpleNamespace

import pytest

from tests.support.indexed import add_paper

BEES = """## Abstract

We studied how honeybees share the location of food. Foragers signal distance by the length of their waggle dance.

## Methods

Twelve colonies were kept in glass hives. Sugar feeders were placed between 100 and 900 metres away.

## Results

Dances lasted 1.2 seconds longer for each further kilometre. Colony XK-417 did not dance at all.

## Conclusions

The dance is a reliable code for distance.

## Acknowledgements

We thank the beekeepers of the valley."""

GLACIERS = """## Methods

Ice thickness was mapped with airborne radar. Flights took place every spring from 2009 to 2019.

## Results

The glacier thinned by 14 metres in ten years. Meltwater lakes doubled in area."""

TRIAL = """## Methods

Adults with hypertension were randomised to text reminders or usual care. Adherence was measured by counting pills.
Blood pressure in the reminder group and the usual care group was recorded at six months.

## Results

Blood pressure was significantly lower with reminders than with usual care (131 vs 139 mmHg, p = 0.01)."""


@pytest.fixture
def papers(workspace, models_dir):
    return SimpleNamespace(
        bees=add_paper(workspace, "Honeybee dances", BEES, year=2001, tags=["insects"]),
        glaciers=add_paper(workspace, "Alpine glaciers", GLACIERS, year=2020, tags=["climate"]),
        trial=add_paper(workspace, "Text reminders for hypertension", TRIAL, year=2015),
    )
